"""Reads a TOML file that a person wrote, and says how to mend one that cannot be read."""

import re
import tomllib
import unicodedata
from pathlib import Path

from cognix._model.errors import ConfigError
from cognix._model.json_values import JsonObject
from cognix._model.text import decode_text

BACKSLASHES = "Put a path that has backslashes in single quotes, or use forward slashes."


def read_toml(path: Path) -> JsonObject:
    text = decode_text(path.read_bytes(), path)
    try:
        return tomllib.loads(text)
    except ValueError as error:  # not only TOMLDecodeError: a number of thousands of digits
        hint = _syntax_hint(str(error), text)
        raise ConfigError(f"{path} is not valid TOML: {error}. {hint}") from None


def _syntax_hint(problem: str, text: str) -> str:
    if at := re.search(r"at line (\d+), column (\d+)", problem):
        rest = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :]
        if rest.startswith("```"):
            return "Remove the ``` lines: they came with the text from a Markdown page."
        if not rest[:1].isascii():
            name = unicodedata.name(rest[0], "stray character").lower()
            return f"The character there is a {name}. Type it again in plain ASCII."
    if "'\\'" in problem or "hex value" in problem:
        return BACKSLASHES
    if "twice" in problem or "overwrite" in problem:
        return "Each key and each [table] may appear only once."
    return 'Lines read `key = "text"`, with straight quotes, and true and false in lower case.'
