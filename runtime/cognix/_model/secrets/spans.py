"""Replaces the parts of a text that were found to be secret."""

from collections.abc import Iterable
from typing import TypeAlias

REDACTED = "[redacted]"

Span: TypeAlias = tuple[int, int]


def replace(text: str, changes: Iterable[tuple[Span, str]]) -> str:
    """The text with each span replaced. The spans are in order, and do not overlap."""
    pieces, done = [], 0
    for (start, end), new in changes:
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]]) if pieces else text


def hide(text: str, spans: Iterable[Span]) -> str:
    """The text with one `REDACTED` in place of each span, or of each run of overlapping spans."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return replace(text, [(span, REDACTED) for span in merged]) if merged else text
