"""A command's words, read as people type them."""

import json
import os
import re
from pathlib import Path

from cognix.plugin import Json

_SWITCH_WORDS = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}
# A quote counts only around a whole word or value, so "don't" needs no escape.
_WORD = re.compile(r"""(\w+=)?(?:"([^"]*)"|'([^']*)')(?!\S)|(\S+)""")


def split_word(text: str) -> tuple[str, str]:
    """The first word, and all the rest as it was typed."""
    first, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return first, rest.strip()


def split_quoted(line: str) -> list[str]:
    return ["".join(parts) for parts in _WORD.findall(line)]


def typed_value(typed: str) -> Json:
    """What a typed value stands for. The service judges whether it suits its place."""
    try:
        return json.loads(typed, parse_constant=str)
    except ValueError:
        return _SWITCH_WORDS.get(typed.lower(), typed)


def written(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def typed_path(typed: str) -> Path:
    """A path as it is typed, or as a terminal quotes it when a file is dropped on it."""
    if len(typed) > 1 and typed[0] == typed[-1] and typed[0] in "'\"":
        typed = typed[1:-1]
    return Path(os.path.expanduser(typed.replace("\\ ", " ")))  # noqa: PTH111 (never raises)
