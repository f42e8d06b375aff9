"""Compares two reads of a thing, by the part that matters to a card, an Undo or a watch."""

import hashlib
import json
import re
from collections.abc import Sequence

from cognix.plugin import Json, redact

from .words import split

_VOLATILE = re.compile(
    r"\b(?:updated|modified|accessed|viewed|fetched|generated|etag|views|hits|uptime)\b"
    r"|^last (?:login|seen|used|read|active|activity|access)|^(?:now|server time|request id)$"
)
_COUNT = re.compile(r"\b(?:count|counter|num|size|time|timestamp|at)\b|[^su]s$(?<!cents)")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,+\- Z]*")
_BOOKKEEPING = re.compile(r"(?:id|uuid|url|href|self|links|html url|version|revision|created.*)")
_MASKED = re.compile(
    r"\[redacted\]|^[\[<(](?:hidden|masked|filtered|redacted|secret)[\]>)]$|^redacted$"
    r"|^(?=\S+$).*(?:[*•●]{3}|x{8}|(?:\.\.\.|…)\w{2,6}$)",
    re.IGNORECASE,
)


def steady(value: Json) -> Json:
    """A value without the fields that move by themselves, such as `updated_at`."""
    if isinstance(value, dict):
        return {
            name: steady(item)
            for name, item in value.items()
            if not _VOLATILE.search(" ".join(split(name)))
        }
    return [steady(item) for item in value] if isinstance(value, list) else value


def essence(first: Json, second: Json) -> Json:
    """What two reads of an item agree on, less the times and counts that follow other things."""
    if isinstance(first, dict) and isinstance(second, dict):
        kept = {
            name: essence(item, second.get(name))
            for name, item in first.items()
            if not (type(item) in (int, float) and _COUNT.search(" ".join(split(name))))
        }
        return {name: item for name, item in kept.items() if item is not None}
    if isinstance(first, list) and isinstance(second, list):
        return list(map(essence, first, second))
    is_time = isinstance(first, str) and _TIME.fullmatch(first)
    return first if first == second and not is_time else None


def differing(wanted: Json, found: Json, names: Sequence[str] | None) -> list[str]:
    """Which of these fields are not as wanted. What is not an object counts as one field."""
    if not (isinstance(wanted, dict) and isinstance(found, dict)):
        return [] if steady(wanted) == steady(found) else ["the content"]
    return [
        name
        for name in names or ()
        if steady(wanted.get(name)) != steady(found.get(name)) and not is_bookkeeping(name)
    ]


def pick(value: Json, names: Sequence[str] | None) -> Json:
    """These fields of an object; with no names, all that is steady."""
    if names is None or not isinstance(value, dict):
        return steady(value)
    return {name: value[name] for name in names if name in value}


def digest(value: Json) -> str:
    """Tells whether a value changed, without storing what may be a secret."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def is_bookkeeping(name: str) -> bool:
    """Whether the app makes this field up for each new thing."""
    return bool(_BOOKKEEPING.fullmatch(" ".join(split(name))))


def is_hidden(value: Json) -> bool:
    """Whether any part is a secret, or a stand-in such as `****` that the app put for one."""
    return bool(redact(value) != value) or _is_masked(value)


def _is_masked(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_masked, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_MASKED.search(value))
