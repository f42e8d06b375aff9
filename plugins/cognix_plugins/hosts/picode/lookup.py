"""Finds what a call acts on through the class 0 reads, for things that Cognix has no code for."""

from urllib.parse import unquote

from cognix.plugin import Json, JsonObject, Risk, ToolError

from ..openapi.calls.comparing import steady
from ..openapi.calls.request import Catalog, Request
from .daemon import Daemon


async def target(daemon: Daemon, catalog: Catalog, request: Request) -> JsonObject | None:
    """The thing, less what differs between reads in a row; None if no read gives it."""
    if (first := await _find(daemon, catalog, request)) is None:
        return None
    _, found = await steady(lambda: _find(daemon, catalog, request), first)
    return found if isinstance(found, dict) else None


async def _find(daemon: Daemon, catalog: Catalog, request: Request) -> JsonObject | None:
    """The innermost thing that the path names: read by itself, or else found in its list."""
    segments, template = request.path.split("/"), request.operation.path.split("/")
    ids = [at for at, segment in enumerate(template) if segment.startswith("{")]
    if not ids and request.method in ("PUT", "PATCH"):  # such as a page of settings
        found = await _read(daemon, catalog, segments)
        return {"items": found} if isinstance(found, list) else found
    for at in reversed(ids):
        if isinstance(found := await _read(daemon, catalog, segments[: at + 1]), dict):
            return found
        for item in _items(await _read(daemon, catalog, segments[:at])):
            if str(item.get("id", item.get("name"))) == unquote(segments[at]):
                return item
    return None


async def _read(
    daemon: Daemon, catalog: Catalog, segments: list[str]
) -> JsonObject | list[Json] | None:
    try:
        request = catalog.prepare("GET", "/".join(segments))
        return await daemon.get(request.path) if request.risk is Risk.READ else None
    except ToolError:  # there is no such read, or it needs a query
        return None


def _items(listing: Json) -> list[JsonObject]:
    lists = listing.values() if isinstance(listing, dict) else [listing]
    return [item for it in lists if isinstance(it, list) for item in it if isinstance(item, dict)]
