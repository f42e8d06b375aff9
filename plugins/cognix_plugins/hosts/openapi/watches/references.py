"""The other things that an item points at, as a log's entry does at what was changed. No I/O."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from cognix.plugin import Json, split_words

from ..spec.words import ends_in_plural

_ID_WORDS = {"id", "ids", "uuid", "uid", "guid", "pk", "number", "key", "slug", "url", "uri"}
_ANY_KIND = {"object", "target", "resource", "entity", "subject", "item", "ref", "related"}
_WRAPPERS = {"data", "attributes", "fields"}
_MOST, _DEPTH = 200, 4


def of(item: Json) -> tuple[tuple[str, str], ...]:
    """Each value that could be an id, after the kind of thing that its field names, if any."""
    return tuple(dict.fromkeys(islice(_within(item, None, 0), _MOST)))


def _within(value: Json, kind: str | None, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and depth < _DEPTH:
        for inner in value:
            yield from _within(inner, kind, depth + 1)
    elif isinstance(value, dict) and depth < _DEPTH:
        for name, inner in value.items():
            if type(inner) is int and _is_a_count(name):
                continue
            words = [it for it in split_words(name) if it not in _ID_WORDS | _WRAPPERS]
            named = "" if words and words[-1] in _ANY_KIND else " ".join(words)
            yield from _within(inner, named if words else kind, depth + 1)
    elif type(value) in (int, str) and re.fullmatch(r"\S{1,500}", text := str(value)):
        *above, last = re.split("[?#]", text)[0].rstrip("/").split("/")
        if above:
            yield above[-1], unquote(last)
        elif kind is not None:
            yield kind, text


def _is_a_count(name: str) -> bool:
    words = split_words(name)
    return ends_in_plural(" ".join(words)) or not {"count", "total", "num"}.isdisjoint(words)
