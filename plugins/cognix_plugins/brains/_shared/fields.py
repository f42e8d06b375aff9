"""Reads frames from agents that leave fields out, send null, or send the wrong type."""

from cognix.plugin import Json, JsonObject

_MOST = 2**53
"""No honest figure is larger, and the database could not hold a sum of those that are."""


def dig(value: Json, *path: str) -> Json:
    """The value at a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Json, *path: str) -> str:
    """The string at a path of keys, or an empty one."""
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def items(value: Json, *path: str) -> list[Json]:
    """The list at a path of keys. Anything else that is there counts as a list of one."""
    found = dig(value, *path)
    return found if isinstance(found, list) else [found] if found else []


def objects(value: Json, *path: str) -> list[JsonObject]:
    """The objects in the list at a path of keys."""
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def count(value: Json, *path: str) -> int:
    """The positive whole number at a path of keys, or 0."""
    found = dig(value, *path)
    return found if type(found) is int and 0 < found < _MOST else 0


def amount(value: Json, *path: str) -> float:
    """The positive number at a path of keys, or 0."""
    found = dig(value, *path)
    return found if type(found) in (int, float) and 0 < found < _MOST else 0
