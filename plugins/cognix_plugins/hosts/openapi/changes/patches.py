"""The places that a merge patch or a JSON Patch writes, and the patch that puts them back."""

from collections.abc import Iterator
from typing import TypeAlias

from cognix.plugin import Json, JsonObject

from ..calls.request import Request
from .forms import part

Way: TypeAlias = tuple[str, ...]
"""From a thing to a place in it, through objects only: a list is put back whole."""


def written(request: Request, thing: JsonObject) -> dict[Way, Json] | None:
    """Each place with what is sent for it. None unless the body is such a patch."""
    body, kind = request.body, request.media.media_type
    if request.method != "PATCH":
        return None
    if kind.endswith("merge-patch+json") and isinstance(body, dict):
        found = dict(_merged(body, thing, ()))
    elif isinstance(body, list) and body and all(map(_is_step, body)):
        found = dict(it for step in body for it in _touched(step, thing))
    else:
        return None
    outer = {way: sent for way, sent in found.items() if not _is_inside(way, found)}
    return outer if all(way and "*" not in way for way in outer) else None


def merges_lists(request: Request, places: dict[Way, Json]) -> bool:
    """A strategic patch adds to a list, so to send the old list would take nothing out."""
    is_strategic = "strategic" in request.media.media_type
    return is_strategic and any(isinstance(it, list) for it in places.values())


def inverse(request: Request, thing: JsonObject, ways: list[Way], after: Json) -> Json:
    """`after` is the thing once it is patched, if that is known."""
    if isinstance(request.body, dict):
        patch: JsonObject = {}
        for way in ways:
            inner = patch
            for step in way[:-1]:
                inner = inner.setdefault(step, {})
            inner[way[-1]] = part(thing, way)
        return patch
    return [
        {"op": "add", "path": pointer(way), "value": part(thing, way)}
        if _has(thing, way)
        else {"op": "remove", "path": pointer(way)}
        for way in ways
        if _has(thing, way) or after is None or _has(after, way)
    ]


def pointer(way: Way) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in way)


def _merged(patch: JsonObject, thing: JsonObject, way: Way) -> Iterator[tuple[Way, Json]]:
    for name, sent in patch.items():
        if isinstance(sent, dict) and isinstance(thing.get(name), dict):
            yield from _merged(sent, thing[name], (*way, name))
        else:
            yield (*way, name), sent


def _is_step(step: Json) -> bool:
    return isinstance(step, dict) and "op" in step and isinstance(step.get("path"), str)


def _touched(step: JsonObject, thing: JsonObject) -> Iterator[tuple[Way, Json]]:
    if step["op"] != "test":
        yield _way(step["path"], thing), step.get("value")
    if step["op"] == "move":
        yield _way(str(step.get("from")), thing), None


def _way(text: str, thing: Json) -> Way:
    way = []
    for step in text.split("/")[1:]:
        if not isinstance(thing, dict):
            break
        way.append(step.replace("~1", "/").replace("~0", "~"))
        thing = thing.get(way[-1])
    return tuple(way)


def _has(thing: Json, way: Way) -> bool:
    return isinstance(holder := part(thing, way[:-1]), dict) and way[-1] in holder


def _is_inside(way: Way, others: dict[Way, Json]) -> bool:
    return any(way[:end] in others for end in range(1, len(way)))
