"""Reads a TOML file that a person wrote, and says how to mend one that cannot be read."""

import re
import tomllib
import unicodedata
from pathlib import Path

from .errors import ConfigError
from .json_values import JsonObject
from .text import decode_text

BACKSLASHES = "Put a path that has backslashes in single quotes, or use forward slashes."


def decode_toml(data: bytes, origin: Path | str, *, example: str = 'key = "text"') -> JsonObject:
    """Return the table in a file that someone saved. A `ConfigError` says how to mend the file."""
    text = decode_text(data, origin)
    try:
        return tomllib.loads(text)
    except ValueError as error:  # not only TOMLDecodeError: a number of thousands of digits
        hint = _syntax_hint(str(error), text, example)
        raise ConfigError(f"{origin} is not valid TOML: {error}. {hint}") from None
    except RecursionError:
        raise ConfigError(f"{origin} is not valid TOML: it is nested too deeply.") from None


def _syntax_hint(problem: str, text: str, example: str) -> str:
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
    return f"Lines read `{example}`, with straight quotes, and true and false in lower case."
