"""Templates in a classes file: JSON with `{reply.id}` where a value goes. They only look up."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeAlias
from urllib.parse import quote

from cognix.plugin import Json

Steps: TypeAlias = Sequence[str]
"""The way to a part of a value. Each is a field, or `*` for each item of a list."""
LATER = object()
"""Stands for a value that is not known yet. Each of its parts is "1"."""

_SLOT = re.compile(r"\{([^{}]*)\}")
_REFERENCE = re.compile(r"[a-z]+(?:\.(?:[\w$@-]+|\*))*")
_LITERAL = re.compile(r'null|true|false|-?(?:0|[1-9][0-9]{0,17})|\[\]|"[^"\\\x00-\x1f]*"')


class Missing(LookupError):
    """A value lacks the part that was asked for."""


class _LeftOut(Missing):
    """The slot ends in `?`, so its field is not sent."""


def select(value: Json, steps: Steps) -> Json:
    """A part of a value. Every part of null is null. Raises `Missing`."""
    if value is LATER:
        return "1"
    if not steps or value is None:
        return value
    step, rest = steps[0], steps[1:]
    if step == "*" and isinstance(value, list):
        return [select(item, rest) for item in value]
    if isinstance(value, dict) and step in value:
        return select(value[step], rest)
    raise Missing(step)


def check(template: Json, roots: Collection[str]) -> None:
    """Raises `ValueError` unless every slot is well formed and starts at one of `roots`."""
    for text in _texts(template):
        if re.search(r"[{}]", _SLOT.sub("", text)):
            raise ValueError(f"{text!r} has a brace with no partner")
        for slot in _SLOT.findall(text):
            first, *others = _choices(slot)
            for it in first, *(it for it in others if not _LITERAL.fullmatch(it)):
                if not _REFERENCE.fullmatch(it) or it.partition(".")[0] not in roots:
                    raise ValueError(
                        f"{{{slot}}} must name a part of {' or '.join(roots)}, "
                        f"like {{{next(iter(roots))}.id}}"
                    )


def references(template: Json, root: str) -> list[list[str]]:
    """The steps of each slot that starts at `root`."""
    slots = (slot for text in _texts(template) for slot in _SLOT.findall(text))
    found = dict.fromkeys(choice for slot in slots for choice in _choices(slot))
    return [it.split(".")[1:] for it in found if it.partition(".")[0] == root]


def fill(template: Json, values: Mapping[str, Json]) -> Json:
    """A slot that is a whole string keeps its value's type. Raises `Missing`."""
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if isinstance(template, dict):
        filled = {}
        for name, item in template.items():
            try:
                filled[name] = fill(item, values)
            except _LeftOut:
                continue
        return filled
    if not isinstance(template, str):
        return template
    if whole := _SLOT.fullmatch(template):
        return _look_up(whole[1], values)
    return _SLOT.sub(lambda slot: _word(slot[1], values), template)


def fill_path(template: str, values: Mapping[str, Json], safe: str = "") -> str:
    """Each value is escaped, so that it stays one part of the path. Raises `Missing`."""
    return _SLOT.sub(lambda slot: quote(_word(slot[1], values), safe=safe), template)


def holds(slot: str, values: Mapping[str, Json]) -> bool:
    """Whether a slot gives something other than false, zero or nothing."""
    try:
        return bool(fill(slot, values))
    except Missing:
        return False


def _choices(slot: str) -> list[str]:
    return slot.removesuffix("?").split("|")


def _look_up(slot: str, values: Mapping[str, Json]) -> Json:
    """The first choice that is there and is not null."""
    for choice in _choices(slot):
        if _LITERAL.fullmatch(choice):
            return json.loads(choice)
        try:
            if (value := select(dict(values), choice.split("."))) is not None:
                return value
        except Missing:
            continue
    raise (_LeftOut if slot.endswith("?") else Missing)(slot)


def _word(slot: str, values: Mapping[str, Json]) -> str:
    if type(value := _look_up(slot, values)) not in (str, int):
        raise Missing(slot)
    return str(value)


def _texts(template: Json) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _texts(item)
    elif not isinstance(template, int | float | None):
        raise ValueError(f"{template} is not a JSON value; put it in quotes")
