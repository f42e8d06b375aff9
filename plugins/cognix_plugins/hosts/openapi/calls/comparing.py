"""Compares reads of a thing. No field is excused because of its name, unless the owner named it."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence

from cognix.plugin import REDACTED, Json, holds_placeholder, off_the_loop, redact

_MASKED = re.compile(
    r"^[\[<(](?:hidden|masked|filtered|redacted|secret)[\]>)]$|^redacted$"
    r"|^(?=\S+$).*(?:[*•●]{3}|x{8}|(?:\.\.\.|…)\w{2,6}$)",
    re.IGNORECASE,
)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,+\- Z]*")
_NOISE = object()


def without(value: Json, names: Collection[str], holder: str = "") -> Json:
    """A value less these fields, at any depth. `git.dirty` is `dirty` only inside a `git`."""
    if names and isinstance(value, dict):
        kept = (it for it in value if it not in names and f"{holder}.{it}" not in names)
        return {name: without(value[name], names, name) for name in kept}
    is_list = names and isinstance(value, list)
    return [without(item, names, holder) for item in value] if is_list else value


def hiding(value: Json, names: Collection[str]) -> Json:
    """A value with `REDACTED` in these fields, at any depth."""
    if names and isinstance(value, dict):
        return {
            name: REDACTED if name in names and item else hiding(item, names)
            for name, item in value.items()
        }
    return [hiding(item, names) for item in value] if names and isinstance(value, list) else value


def hidden_parts(value: Json, names: Collection[str]) -> Iterator[Json]:
    """The values that `hiding` takes out."""
    if names and isinstance(value, dict):
        for name, item in sorted(value.items()):
            yield from [item] if name in names and item else hidden_parts(item, names)
    elif names and isinstance(value, list):
        for item in value:
            yield from hidden_parts(item, names)


async def steady(read: Callable[[], Awaitable[Json]], first: Json) -> tuple[Json, Json]:
    """Read a thing again after `first`. Gives the last read, and that less what moves by itself.

    A field is left out only if it moved in both of two more reads. One that moved only once may
    be someone's edit, made just then.
    """
    if (second := await read()) == first:
        return second, second
    third = await read()
    kept = await off_the_loop(len(json.dumps(third)), _steady, first, second, third)
    return third, third if kept is _NOISE else kept


def _steady(first: Json, second: Json, third: Json) -> Json:
    reads = first, second, third
    if all(isinstance(it, dict) for it in reads):
        fields = {name: _steady(*(it.get(name) for it in reads)) for name in third}
        return {name: item for name, item in fields.items() if item is not _NOISE}
    if all(isinstance(it, list) and len(it) == len(first) for it in reads):
        return [None if item is _NOISE else item for item in map(_steady, *reads)]
    return _NOISE if first != second != third else third


def differing(wanted: Json, found: Json, names: Sequence[str] | None) -> list[str]:
    """Which of these fields are not as wanted. What is not an object counts as one field."""
    if not (isinstance(wanted, dict) and isinstance(found, dict)):
        return [] if wanted == found else ["the content"]
    return [name for name in names or () if wanted.get(name) != found.get(name)]


def pick(value: Json, names: Sequence[str] | None) -> Json:
    """These fields of an object; with no names, all of it."""
    if names is None or not isinstance(value, dict):
        return value
    return {name: value[name] for name in names if name in value}


def digest(value: Json) -> str:
    """Tells whether a value changed, without storing what may be a secret."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def is_time(value: Json) -> bool:
    return isinstance(value, str) and bool(_TIME.fullmatch(value))


def is_hidden(value: Json) -> bool:
    """Whether any part is a secret, or a stand-in such as `****` that the app put for one."""
    return bool(redact(value) != value) or holds_placeholder(value) or _is_masked(value)


def _is_masked(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_masked, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_MASKED.search(value))
