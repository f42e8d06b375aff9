"""Records to and from JSON, for what we store and send. `_strict` reads what others send."""

import json
from datetime import datetime

from cattrs.preconf.json import make_converter

from cognix.plugin import Json

MAX_DEPTH = 32

records = make_converter()
records.register_unstructure_hook(datetime, lambda at: at.isoformat(timespec="milliseconds"))


def dumps(value: Json) -> str:
    return storable(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str))


def storable(text: str) -> str:
    """The text without lone surrogates, which JSON can carry and UTF-8 cannot."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def too_deep(value: Json, room: int = MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return room == 0 or any(too_deep(child, room - 1) for child in children)
