"""Aids to searching. It must be cheap, since every log line and reply is searched."""

import re
import string
from collections.abc import Iterator
from typing import cast

from .spans import Span


class Runs:
    """Finds long runs of ASCII letters, digits and some marks, ten times as fast as `[...]{n,}`."""

    def __init__(self, marks: str, least: int) -> None:
        members = (string.ascii_letters + string.digits + marks).encode()
        self._mask = bytes(ord("x" if byte in members else " ") for byte in range(256))
        self._run = re.compile(b"x" * least + b"x*")

    def find(self, text: str) -> Iterator[Span]:
        masked = text.encode("ascii", "replace").translate(self._mask)
        return map(re.Match.span, self._run.finditer(masked))


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        method = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, method)
        return method


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but on first use: compiling all of them would slow every command."""
    return cast("re.Pattern[str]", _Lazy(source, flags))


def or_its_start(source: str) -> str:
    """A pattern that also matches where the text ends part of the way through it.

    The source may have characters, classes, counts, alternatives and `(?:...)` groups.
    """
    syntax, character = r"\(\?:|\{[\d,]+\}|[)|?+*]", r"\\.|\[[^\]]+\]|."
    return re.sub(f"({syntax})|{character}", lambda it: it[1] or rf"(?:{it[0]}|\Z)", source)
