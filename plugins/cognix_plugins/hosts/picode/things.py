"""Reads what the daemon holds. Several kinds of thing can be found only in their list."""

import contextlib
from collections.abc import Sequence
from typing import Literal, TypeAlias
from urllib.parse import unquote

from cognix.plugin import JsonObject, ToolError

from .daemon import EXTENSION_API, Daemon, NotFound, path_to

Activity: TypeAlias = Literal["working", "waiting", "idle", "stopped", "unknown"]

_TERMINAL_STATES: dict[str, Activity] = {
    "working": "working",
    "compacting": "working",
    "needs-you": "waiting",
    "idle": "idle",
}


def activity(agent: JsonObject) -> Activity:
    """`unknown` is a terminal whose CLI has not reported since it, or the daemon, started."""
    if not agent.get("running"):
        return "stopped"
    if agent.get("mode") == "managed":
        return managed_activity(agent)
    return terminal_activity(agent.get("terminal") or {})


def managed_activity(state: JsonObject) -> Activity:
    """An agent whose process died may still be listed as running. Only `lastStatus` tells."""
    if state.get("waiting"):
        return "waiting"
    if state.get("streaming"):
        return "working"
    return "stopped" if state.get("lastStatus") == "stopped" else "idle"


def terminal_activity(state: JsonObject) -> Activity:
    return _TERMINAL_STATES.get(str(state.get("state")), "unknown")


def dialog(state: JsonObject) -> JsonObject:
    return found if isinstance(found := state.get("dialog"), dict) else {}


def question(state: JsonObject) -> str:
    """What a waiting agent asks, if the daemon knows."""
    return " ".join(str(part) for part in map(dialog(state).get, ("title", "message")) if part)


async def fleet(daemon: Daemon) -> list[JsonObject]:
    """Every agent, with the name of its `workspace`."""
    return [
        *(
            agent | {"workspace": workspace["name"]}
            for workspace in await daemon.get("/api/workspaces")
            for agent in workspace.get("agents") or ()
        ),
        *await daemon.get("/api/agents", free=1),
    ]


async def workspaces(daemon: Daemon) -> list[JsonObject]:
    try:
        found = (await daemon.get(f"{EXTENSION_API}/workspaces"))["workspaces"]
    except ToolError:
        found = await daemon.get("/api/workspaces")
    return [{name: it.get(name) for name in ("id", "name", "path")} for it in found or ()]


def choose(things: Sequence[JsonObject], wanted: str, noun: str) -> JsonObject:
    """The one thing with this id, or else with this name."""
    found = [it for it in things if it["id"] == wanted] or [
        it for it in things if name_of(it).casefold() == wanted.casefold()
    ]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{name_of(it)} ({it['id']})" for it in (found or things)[:30]) or "none"
    fault = f"more than one {noun}" if found else f"no {noun}"
    raise ToolError(f"PiCode has {fault} called {wanted!r}. Give an id. There are: {choices}.")


def name_of(thing: JsonObject) -> str:
    return str(thing.get("name") or thing.get("title") or "")


async def target(daemon: Daemon, path: str) -> JsonObject | None:
    """What a path acts on, or None if Cognix cannot read such things. Raises `NotFound`."""
    match [unquote(segment) for segment in path.split("/")[2:]]:
        case ["workspaces", "order" | "clone"] | ["terminals", "settings" | "wiring", *_]:
            return None
        case ["clis", "profiles", *_] | ["missions", "tool"]:
            return None
        case ["agents", key, *_]:
            return _with(await fleet(daemon), "id", key, "agent")
        case ["terminals", key, *_]:
            with contextlib.suppress(NotFound):
                agent = _with(await fleet(daemon), "terminalId", key, "agent")
                return {"name": agent["name"], **(agent.get("terminal") or {})}
            return _with((await daemon.get("/api/terminals"))["terminals"], "id", key, "terminal")
        case ["workspaces", key, *_]:
            return _with(await workspaces(daemon), "id", key, "workspace")
        case ["clis", key, *_]:
            cli = _with((await daemon.get("/api/clis"))["clis"], "id", key, "CLI")
            return {"name": cli["name"], "tools": cli["config"].get("tools"), **cli}
        case ["automations", key, *_]:
            return dict((await daemon.get(path_to("automations", key)))["automation"])
        case ["missions", key, *_]:
            mission = (await daemon.get(path_to("missions", key)))["mission"]
            agents = {agent["id"]: agent for agent in await fleet(daemon)}
            assigned = (mission.get("assignment") or {}).get("agentId")
            return {**mission, "agent": agents.get(assigned, {})}
        case ["pins" | "inbox" | "snips" | "canvases" as kind, key, *_]:
            return dict(await daemon.get(path_to(kind, key)))
        case ["pi-settings"]:
            return dict((await daemon.get("/api/pi-settings"))["global"])
        case _:
            return None


def _with(things: Sequence[JsonObject], field: str, key: str, noun: str) -> JsonObject:
    for thing in things:
        if thing.get(field) == key:
            return thing
    raise NotFound(f"PiCode has no {noun} with the id {key!r}.")
