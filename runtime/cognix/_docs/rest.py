"""Outline reStructuredText, and plain text, where an underlined line is a heading too.

docutils is of no use here: it rejects or drops the Sphinx directives that real manuals are full of.
"""

import re
from collections.abc import Iterator

from .outline import Outline, Section

_RULE = re.compile(r"([!-/:-@\[-`{-~])\1+")
_UNSEEN = re.compile(
    r"^\.\. +(?:_.*|(?:toctree|index|highlight|currentmodule|raw|image|meta)::.*"
    r"(?:\n+[ \t]+.*)*)$",
    re.M,
)
_ROLE = re.compile(r"(?<![\w:]):[\w:-]{1,40}:`[~!.]*([^`<]{1,300}?)(?:\s<[^`]{1,300}>)?`")
_GRID_LINE = re.compile(r"^ *(?:\+[-=].*\+|\|.*\|)$", re.M)
_PADDING = re.compile(r"([ =-])\1+")


def outline(text: str) -> Outline:
    text = _GRID_LINE.sub(_unpadded, text)
    return Outline(list(_sections(_ROLE.sub(r"`\1`", _UNSEEN.sub("", text)))))


def _unpadded(line: re.Match[str]) -> str:
    """A table that is drawn to its full width would fill a passage with a few words."""
    return _PADDING.sub(lambda run: run[1] if run[1] == " " else run[0][:3], line[0])


def _sections(text: str) -> Iterator[Section]:
    lines = [line.rstrip() for line in text.split("\n")]
    levels: dict[tuple[str, bool], int] = {}
    level, heading, done = 0, "", 0
    for at in range(len(lines) - 1):
        title, rule = lines[at], lines[at + 1]
        if at < done or not _underlines(rule, title):
            continue
        overlined = at > done and lines[at - 1] == rule
        starts_block = at == done or not lines[at - 1]
        if overlined or (starts_block and not title[0].isspace()):
            yield Section(level, heading, "\n".join(lines[done : at - overlined]))
            level = levels.setdefault((rule[0], overlined), len(levels) + 1)
            heading, done = title.replace("`", "").strip(), at + 2
    yield Section(level, heading, "\n".join(lines[done:]))


def _underlines(rule: str, title: str) -> bool:
    return (
        bool(title and _RULE.fullmatch(rule))
        and not _RULE.fullmatch(title)
        and len(rule) >= min(len(title), 4)
    )
