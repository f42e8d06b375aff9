"""Finds the doubtful secrets of a text, in every layout."""

from itertools import pairwise

from .blocks import under_names
from .labels import labelled
from .logins import in_logins
from .mentions import mentions
from .nearby import nearby
from .pairs import in_pair
from .patterns import pattern
from .spans import Span

PROSE_START = pattern(r"\n\r?\n(?=(?:#+ )?[^\W\d_][a-zà-ú']{0,15},? \w)")
"""A blank line before a sentence. No layout runs past one, so it divides a text into passages."""
_ADJACENT = 8
"""A secret that begins this near its name has no other name before it."""


def doubtful_spans(text: str) -> list[Span]:
    if "\n" not in text:
        return _in_passage(text)
    bounds = [0, *(found.end() for found in PROSE_START.finditer(text)), len(text)]
    return [
        (first + start, first + end)
        for first, last in pairwise(bounds)
        for start, end in _in_passage(text[first:last])
    ]


def _in_passage(text: str) -> list[Span]:
    spans, names, done = list(in_logins(text)), [], 0
    for mention in mentions(text):
        names.append(mention.start)
        if mention.start < done:  # this name is a piece of a secret
            continue
        found = list(in_pair(mention)) or list(labelled(mention)) or list(nearby(mention))
        spans += found
        done = max([done, *(end for start, end in found if start - mention.end < _ADJACENT)])
    if "\n" in text:
        spans += under_names(text, names)
    return spans
