"""A file that a script gives the owner. In a table, people's text stays text."""

import csv
import io
import json

from cognix.plugin import FileData, Json, ToolError, redact

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
_SEPARATORS = {"csv": ",", "tsv": "\t"}


def as_file(name: str, content: Json) -> FileData:
    """Rows or text in a `.csv` or `.tsv` become a table. Other text stays, and the rest is JSON."""
    if not (separator := _SEPARATORS.get(name.rpartition(".")[2].lower())):
        is_text = isinstance(content, str)
        text = content if is_text else json.dumps(content, indent=2, ensure_ascii=False)
        return FileData(name, "", text.encode(errors="replace"))
    if isinstance(content, str):
        content = list(csv.reader(io.StringIO(content), delimiter=separator))
    table = io.StringIO()
    writer = csv.writer(table, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, row) for row in _rows(redact(content, doubtful=False)))
    return FileData(name, "", table.getvalue().encode("utf-8-sig", "replace"))  # as Excel wants it


def _rows(content: Json) -> list[list[Json]]:
    if isinstance(content, list) and all(isinstance(row, list) for row in content):
        return content
    if not (isinstance(content, list) and all(isinstance(row, dict) for row in content)):
        raise ToolError("A table is a list of dicts, or a list of lists.")
    names = list({name: None for row in content for name in row})
    return [names, *([row.get(name) for name in names] for row in content)]


def _cell(value: Json) -> Json:
    if isinstance(value, list) and all(isinstance(it, str) for it in value):
        value = ", ".join(value)
    elif isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
