"""Finds secrets whose telling name is on an earlier line: in YAML, INI sections and tables."""

import re
from collections.abc import Iterator

from .literals import secret_at
from .names import Kind, is_describing, is_store, kind_of
from .patterns import pattern
from .spans import REDACTED, Span
from .values import Tie, is_secret

_LINE = pattern(r"\n(?P<indent>[ \t]*+)(?P<rest>[^\r\n]*+)\r?")
_OPENING = pattern(
    r"""(?P<indent>[ \t-]*+)["']?(?P<name>[\w.-]++)["']?:[ \t]*+(?P<scalar>[|>][+-]?)?\s*"""
)
_SECTION = pattern(r"\[(?P<name>[\w.-]+)\]\s*")
_ENTRY = pattern(r"""(?P<item>- +)?(?:["']?(?P<name>[\w./-]++)["']?(?::(?: +|$)| ?= ?))?""")
_SECRET_KIND = pattern(r"""^[ -]*+kind: ["']?Secret\b""", re.MULTILINE)
_DATA = pattern(r"^(?P<indent> *+)(?:data|stringData):[ \t]*+(?=\r?\n)", re.MULTILINE)
_DOCUMENT = pattern(r"(?:(?!^---|^-? ?apiVersion:).*\n?)++|.*\n?", re.MULTILINE)

_RULE = pattern(r"[-+|:=─┼├┤ ]{3,}")
_HEADING = pattern(r"[^\W\d][\w ./()-]{0,40}")
_CELLS = {
    "|": pattern(r"[^|│]+"),
    "\t": pattern(r"(?<![^\t])[^\t]*"),
    ",": pattern(r'(?<![^,])(?:"[^"]*+"|[^,]*)'),
    ";": pattern(r'(?<![^;])(?:"[^"]*+"|[^;]*)'),
    "  ": pattern(r"\S+(?: \S+)*"),
}
_LONGEST_HEADER = 1000
_DEEPEST_INDENT = 16


def under_names(text: str, names: list[int]) -> Iterator[Span]:
    """The secrets in the blocks that the lines with names at these positions open."""
    done = -1
    for position in names:
        if position < done:
            continue
        start = text.rfind("\n", 0, position) + 1
        if (done := text.find("\n", position)) < 0:
            break
        if done - start <= _LONGEST_HEADER:
            spans, done = _block(text, text[start:done], done)
            yield from spans
    if "Secret" in text and _SECRET_KIND.search(text):
        yield from _kubernetes_data(text)


def _block(text: str, header: str, position: int) -> tuple[list[Span], int]:
    """The secrets under one line, and where the search goes on."""
    if (opening := _OPENING.fullmatch(header)) and (kind := kind_of(opening["name"])):
        lines = list(_indented(text, position, len(opening["indent"])))
        if opening["scalar"]:
            spans = list(_scalar(text, lines, kind))
        else:
            spans = list(_entries(text, lines, kind, is_store(opening["name"])))
        # A block inside this one is looked at too, down to a depth that keeps the work linear.
        is_done = spans or (lines and len(opening["indent"]) > _DEEPEST_INDENT)
        return spans, lines[-1].end() if is_done else position
    if (section := _SECTION.fullmatch(header)) and is_store(section["name"]):
        lines = []
        while (line := _LINE.match(text, position)) and not line["rest"].startswith("["):
            lines.append(line)
            position = line.end()
        return list(_entries(text, lines, Kind.SECRET, in_store=True)), position
    return _table(text, header, position)


def _indented(text: str, position: int, depth: int) -> Iterator[re.Match[str]]:
    while line := _LINE.match(text, position):
        # YAML lets a list's dashes stand under the name.
        if line["rest"] and len(line["indent"]) + line["rest"].startswith("- ") <= depth:
            return
        position = line.end()
        if line["rest"]:
            yield line


def _scalar(text: str, lines: list[re.Match[str]], kind: Kind) -> Iterator[Span]:
    if lines and is_secret(lines[0]["rest"], kind, Tie.ASSIGNED):
        yield lines[0].start("rest"), lines[-1].end("rest")


def _entries(text: str, lines: list[re.Match[str]], kind: Kind, in_store: bool) -> Iterator[Span]:
    described = None  # the indent of an entry that describes the secret, with all under it
    for line in lines:
        if described is not None and len(line["indent"]) > described:
            continue
        entry = _ENTRY.match(text, *line.span("rest"))
        described = None
        if not entry or not entry[0]:
            continue
        if not entry["name"]:
            yield from secret_at(text, entry.end(), Kind.POSSIBLE, Tie.ASSIGNED)
        elif is_describing(entry["name"]) or entry["name"] == "key":
            described = entry.start("name") - line.start("indent")
        elif entry["name"] == "value":
            yield from secret_at(text, entry.end(), kind, Tie.ASSIGNED)
        elif in_store:
            yield from secret_at(text, entry.end(), Kind.SECRET, Tie.ASSIGNED)
        elif kind in (Kind.TOKEN, Kind.POSSIBLE):
            yield from secret_at(text, entry.end(), Kind.POSSIBLE, Tie.LOOSE)


def _kubernetes_data(text: str) -> Iterator[Span]:
    # `kubectl` sorts the fields, so `data` comes before `kind`. Both follow `apiVersion`.
    for document in _DOCUMENT.finditer(text):
        if not _SECRET_KIND.search(text, *document.span()):
            continue
        position = document.start()
        while data := _DATA.search(text, position, document.end()):
            position, depth = data.end(), None
            for line in _indented(text, position, len(data["indent"])):
                position, depth = line.end(), depth or len(line["indent"])
                entry = _ENTRY.match(text, *line.span("rest"))
                is_entry = entry and len(line["indent"]) == depth
                start = entry.end() if entry and is_entry else line.start("rest")
                value = text[start : line.end("rest")].strip("\"' ")
                if value.strip("|>+-") and not value.startswith((REDACTED, "{{", "${", "#", "<")):
                    yield start, line.end("rest")


def _table(text: str, header: str, position: int) -> tuple[list[Span], int]:
    separator = next((it for it in _CELLS if it in header.replace("│", "|").strip()), None)
    if separator is None or (separator in ",;" and f"{separator} " in header):
        return [], position
    cells = _CELLS[separator]
    headings = [cell.strip(' \r"*`') for cell in cells.findall(header.strip(" "))]
    kinds = [kind_of(heading) for heading in headings]
    if not any(kinds) or not all(_HEADING.fullmatch(heading) for heading in headings):
        return [], position
    if (line := _LINE.match(text, position)) and _RULE.fullmatch(line["rest"]):
        position = line.end()
    elif separator == "|":  # without a rule under it, this is a row
        return [], position
    tie = Tie.LOOSE if separator == "  " else Tie.ASSIGNED
    spans = []
    while line := _LINE.match(text, position):
        row = list(cells.finditer(line["rest"].rstrip(" ")))
        if len(row) != len(headings):
            break
        position = line.end()
        for cell, kind in zip(row, kinds, strict=True):
            value = cell[0].strip(' "`')
            if kind and is_secret(value, kind, Tie.LOOSE if " " in value else tie):
                start = line.start("rest") + cell.start() + cell[0].index(value)
                spans.append((start, start + len(value)))
    return spans, position
