"""Finds the list in a reply, and the id of each item, or says that it cannot. No I/O."""

import json
from collections.abc import Iterable, Iterator, Sequence

from cognix.plugin import REDACTED, Json, JsonObject, ToolError, redact

from ..calls import envelopes
from ..calls.comparing import digest
from ..calls.envelopes import Place
from ..classes.rules import fold
from ..spec import schema
from ..spec.document import mapping
from ..spec.operations import Operation
from . import filters

_SURE_IDS = ("id", "uuid", "uid", "guid", "pk", "gid")
_LIKELY_IDS = ("sha", "key", "number", "slug", "path", "uri", "login", "username", "name")
_ADDRESSES = ("self", "href", "url")
"""Some apps give an item no id but its own address."""
_DEPTH = 3


def place_of(body: Json, noun: str, named: str | None) -> Place | None:
    """The way to the items, which must not depend on which lists are empty just now.

    None if the reply has nothing in it at all.
    """
    if isinstance(body, list) or not body:
        return () if body else None
    if named:
        *above, last = place = tuple(named.split("."))
        if last not in mapping(envelopes.at(body, tuple(above))):
            raise ToolError(f"The reply has no `{named}`. {_has(mapping(body))}")
        return place
    found = dict(_lists(body, ()))
    own = [it for it in found if fold(it[-1]).startswith(fold(noun)[:-1] or "/")]
    usual = [it for it in found if envelopes.is_usual(it) or fold(it[-1]) == "content"]
    lists = [it for it, value in found.items() if value is not None]
    is_a_thing = any(fold(name) in _SURE_IDS for name in mapping(body))
    for places in usual, [it for it in own if it in lists or fold(it[-1]).endswith("s")]:
        if len(places) == 1:
            return places[0]
    if len(lists) == 1 and not is_a_thing:
        return lists[0]
    if not lists:
        raise ToolError("The reply is not a list. For one thing, use the kind `value`.")
    choices = _some(".".join(it) for it in lists)
    raise ToolError(f"It is not clear which list is meant. Set `list_field` to one of {choices}.")


def _lists(value: Json, place: Place) -> Iterator[tuple[Place, Json]]:
    """Null counts, since some apps give it for an empty list."""
    if isinstance(value, list) or value is None:
        yield place, value
    elif isinstance(value, dict) and len(place) < _DEPTH:
        for name, inner in value.items():
            yield from _lists(inner, (*place, name))


def json_inside(body: Json) -> bytes | None:
    """Many MCP tools give their JSON as the text of a lone field."""
    [text] = body.values() if isinstance(body, dict) and len(body) == 1 else [None]
    is_json = isinstance(text, str) and text.lstrip().startswith(("[", "{"))
    return str(text).encode(errors="replace") if is_json else None


def bare(item: Json) -> Json:
    """Less the edge around it."""
    is_edge = isinstance(item, dict) and item.keys() - {"cursor"} == {"node"}
    return item["node"] if is_edge else item


def keys_of(page: Sequence[Json], noun: str, named: str | None) -> list[str]:
    """A digest of each item's id, which may be a secret."""
    wanted = (*_SURE_IDS, f"{fold(noun)}id", f"{fold(noun.rpartition(' ')[2])}id", *_LIKELY_IDS)
    ways: dict[tuple[str, ...], list[str]] = {}
    seen: dict[str, Json] = {}
    keys = []
    for item in page:
        if not isinstance(item, dict):
            keys.append(digest(item)[:20])
            continue
        if (fields := tuple(item)) not in ways:
            ways[fields] = [named] if named else _id_fields(fields, wanted)
        found = ((way, it) for way in ways[fields] for it in filters.reach(item, way.split(".")))
        way, value = next((it for it in found if _is_id(it[1])), (None, None))
        keys.append(key := digest(str(value))[:20])
        if way is None or seen.setdefault(key, item) != item:
            why = f"two have the same `{way}`" if way else f"one has no `{named or 'id'}`"
            raise ToolError(
                f"Its items cannot be told apart: {why}. "
                f"Set `id_field` to a field that differs for each. {_has(item)}"
            )
    return keys


def _id_fields(fields: Sequence[str], wanted: Sequence[str]) -> list[str]:
    folded = {fold(it): it for it in reversed(fields)}
    own, addresses = ([folded[it] for it in some if it in folded] for some in (wanted, _ADDRESSES))
    return [*own, "metadata.uid", *addresses]


def _is_id(value: Json) -> bool:
    return type(value) in (int, str) and value not in ("", REDACTED)


def check_field(name: str, items: Sequence[Json], operation: Operation, place: Place) -> None:
    """A misspelt field would be silent for ever. One that the spec has may only be left out."""
    shape, steps = operation.reply, name.split(".")
    for step in place:
        shape = schema.fields(shape).get(step, {})
    for depth, step in enumerate(steps):
        declared = schema.fields(schema.items(shape) or shape)
        held = [it for it in filters.reach(list(items), steps[:depth]) if isinstance(it, dict)]
        known = dict.fromkeys(field for it in (*held, declared) for field in it)
        if held and step not in known:
            raise ToolError(f"No item has `{name}`. {_has(known)}")
        shape = declared.get(step, {})
    if any(isinstance(it, dict) for it in filters.reach(list(items), steps)):
        inner = next(it for it in filters.reach(list(items), steps) if isinstance(it, dict))
        raise ToolError(f"`{name}` is an object. Name a field in it, as `{name}.…`. {_has(inner)}")


def _has(fields: JsonObject) -> str:
    return f"There is {_some(fields) or 'nothing'}."


def _some(names: Iterable[str]) -> str:
    return str(redact(", ".join(json.dumps(it, ensure_ascii=False)[1:-1] for it in names)))[:500]
