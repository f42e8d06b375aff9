"""A command's words, read as people type them."""

import json
import math
import os
import re
import shlex
from pathlib import Path
from urllib.parse import unquote

from cognix.plugin import Json

from .terminal import CommandError

_SWITCH_WORDS = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}
_NUMBER = re.compile(r"[+-]?(?:\d{1,400}(?:[.,]\d+)?|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(
    r"(?P<whole>[+-]?[1-9]\d{0,2}(?P<mark>[.,\s])\d{3}(?:(?P=mark)\d{3}){0,100})"
    r"(?P<fraction>(?!(?P=mark))[.,]\d+)?"
)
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
    if _NUMBER.fullmatch(typed):
        return _number(typed)
    if grouped := _GROUPED.fullmatch(typed):
        return _number(grouped["whole"].replace(grouped["mark"], "") + (grouped["fraction"] or ""))
    try:
        return json.loads(typed, parse_constant=str, parse_float=_finite)
    except (ValueError, RecursionError):
        return _SWITCH_WORDS.get(typed.lower(), typed)


def _number(typed: str) -> int | float:
    """The decimal mark is a point or a comma, unless it could as well separate thousands."""
    decimal = typed.replace(",", ".")
    if _THOUSANDS.fullmatch(typed):
        whole, fraction = decimal.split(".")
        short = fraction.rstrip("0")
        small = f"{whole}.{fraction}0" if short == fraction else f"{whole}.{short}".rstrip(".")
        raise CommandError(f"{typed} can be read in two ways. Write {whole}{fraction} or {small}.")
    value = _finite(decimal)
    if decimal.lstrip("+-").isdigit():
        return int(decimal)
    return int(value) if value.is_integer() and "." not in decimal else value


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise CommandError(f"The number {number[:20]} is too large.")
    return value


def written(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def typed_path(typed: str) -> Path:
    """A path as it is typed, or as a terminal quotes it when a file is dropped on it."""
    words = _shell_words(typed)
    return _path(words[0] if len(words) == 1 else typed.replace("\\ ", " "))


def typed_paths(typed: str) -> list[Path]:
    """One path with its spaces left bare, or any number that are quoted as in a shell."""
    if os.path.lexists(whole := _path(typed)):
        return [whole]
    paths = [*map(_path, _shell_words(typed))]
    return paths if any(map(os.path.lexists, paths)) else [typed_path(typed)]


def _shell_words(typed: str) -> list[str]:
    try:
        return shlex.split(typed)
    except ValueError:  # a lone quote is part of the name
        return [typed.replace("\\ ", " ")]


def _path(word: str) -> Path:
    if word.startswith("file:///"):
        return Path(unquote(word.removeprefix("file://")))
    return Path(os.path.expanduser(word))  # noqa: PTH111 (never raises)
