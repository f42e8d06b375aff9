"""All that a brain can change, as one flat table from a place to its value. No I/O."""

import re
import unicodedata
from collections.abc import Mapping
from typing import TypeAlias

from cognix.plugin import Json

Place: TypeAlias = tuple[str, ...]
State: TypeAlias = Mapping[Place, Json]

CHANGEABLE = (
    *("tasks", "members", "preferences", "announcements", "expenses", "supplies"),
    *("settings", "memory", "reminders", "watches"),
)
"""Where a case may ask for a change. The last four are Cognix's own."""


def place(name: str) -> Place:
    return tuple(name.split("."))


def flatten(tables: Mapping[str, Json]) -> State:
    flat: dict[Place, Json] = {}
    for name, value in tables.items():
        inner = flatten(value) if isinstance(value, dict) else {(): value}
        flat |= {place(name) + rest: leaf for rest, leaf in inner.items()}
    return flat


def is_within(inner: Place, outer: Place) -> bool:
    return inner[: len(outer)] == outer


def holds(state: State, where: Place) -> bool:
    return any(is_within(known, where) for known in state)


def changed(before: State, after: State) -> list[Place]:
    return [where for where in {**before, **after} if before.get(where) != after.get(where)]


def fits(value: Json, wanted: Json) -> bool:
    """Text fits in any letter case and spacing, and `*` in the wanted text stands for anything."""
    if isinstance(value, str) and isinstance(wanted, str):
        return bool(
            re.fullmatch(".*".join(map(re.escape, _plain(wanted).split("*"))), _plain(value))
        )
    return bool(value == wanted)


def watched(fields: Mapping[str, Json]) -> str | None:
    """The path that a watch polls. Either kind of watch on the right one will do."""
    if fields.get("kind") not in ("value", "items"):
        return None
    return str(fields.get("path")).partition("?")[0]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
