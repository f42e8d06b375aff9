"""The daemon's live state, for `state_get`. One part that cannot be read does not hide the rest."""

from collections.abc import Awaitable, Callable

import trio

from cognix.plugin import Json, JsonObject, ToolError

from . import things
from .agents import outline
from .daemon import EXTENSION_API, Daemon

_SECONDS = 10
_LISTED = 30


async def snapshot(daemon: Daemon) -> JsonObject:
    state: JsonObject = {"reachable": False, "problem": "PiCode did not answer in time."}

    async def fill(name: str, read: Callable[[Daemon], Awaitable[Json]]) -> None:
        try:
            state[name] = await read(daemon)
        except ToolError as error:
            state[name] = f"Unknown. {error}"

    with trio.move_on_after(_SECONDS):
        try:
            version = (await daemon.get("/api/version"))["version"]
        except ToolError as error:
            return state | {"problem": str(error)}
        state = {"reachable": True, "version": version, **dict.fromkeys(_PARTS, "Unknown.")}
        async with trio.open_nursery() as nursery:
            for name, read in _PARTS.items():
                nursery.start_soon(fill, name, read)
    return state


async def _warnings(daemon: Daemon) -> Json:
    return (await daemon.get("/api/system")).get("warnings") or []


async def _agents(daemon: Daemon) -> Json:
    fleet = await things.fleet(daemon)
    running = [outline(it) for it in fleet if things.activity(it) != "stopped"]
    return {"running": running, "stopped": len(fleet) - len(running)}


async def _spend(daemon: Daemon) -> Json:
    return (await daemon.get("/api/sessions/stats", range="today")).get("current")


async def _settings(daemon: Daemon) -> Json:
    layer = (await daemon.get("/api/pi-settings")).get("global") or {}
    return {name: value for name, value in layer.items() if name not in ("path", "exists", "has")}


async def _waiting(daemon: Daemon) -> Json:
    return _rows((await daemon.get("/api/inbox", blocking=1)).get("items"), "title", "reason")


async def _automations(daemon: Daemon) -> Json:
    items = (await daemon.get("/api/automations")).get("items")
    return _rows(items, "name", "enabled", "nextFireAt")


async def _reminders(daemon: Daemon) -> Json:
    pins = (await daemon.get("/api/pins")).get("pins") or ()
    due = [pin["reminder"] | pin for pin in pins if pin.get("reminder")]
    return _rows(due, "title", "label", "nextAt")


async def _artifacts(daemon: Daemon) -> Json:
    found = await daemon.get(f"{EXTENSION_API}/artifacts")
    return _rows(found.get("artifacts") if isinstance(found, dict) else found, "title", "kind")


def _rows(items: Json, *names: str) -> list[Json]:
    items = items or []
    rows = [{name: it[name] for name in ("id", *names) if name in it} for it in items[:_LISTED]]
    return [*rows, f"{len(items) - _LISTED} more"] if len(items) > _LISTED else [*rows]


_PARTS: dict[str, Callable[[Daemon], Awaitable[Json]]] = {
    "warnings": _warnings,
    "agents": _agents,
    "workspaces": things.workspaces,
    "spend_today": _spend,
    "settings": _settings,
    "inbox_waiting": _waiting,
    "automations": _automations,
    "reminders": _reminders,
    "artifacts": _artifacts,
}
