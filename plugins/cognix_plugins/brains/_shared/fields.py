"""Reads frames from agents that leave fields out, send null, or send the wrong type."""

from cognix.plugin import Json, JsonObject


def dig(value: Json, *path: str) -> Json:
    """The value at a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Json, *path: str) -> str:
    """The string at a path of keys, or an empty one."""
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def objects(value: Json, *path: str) -> list[JsonObject]:
    """The objects in the list at a path of keys."""
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def count(value: Json, *path: str) -> int:
    """The positive whole number at a path of keys, or 0."""
    found = dig(value, *path)
    return found if type(found) is int and found > 0 else 0
