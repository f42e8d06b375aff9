"""Finds the doubtful secrets of a text, in every layout."""

from .blocks import under_names
from .labels import labelled
from .logins import in_logins
from .mentions import mentions
from .nearby import nearby
from .pairs import in_pair
from .spans import Span

_ADJACENT = 8
"""A secret that begins this near its name has no other name before it."""


def doubtful_spans(text: str) -> list[Span]:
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
