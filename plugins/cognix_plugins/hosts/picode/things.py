"""Reads what the daemon holds. Several kinds of thing can be found only in their list."""

import contextlib
import re
from collections.abc import Sequence
from typing import Literal, TypeAlias
from urllib.parse import unquote

from cognix.plugin import JsonObject, ToolError

from ..openapi.calls.comparing import pick
from .daemon import EXTENSION_API, Daemon, NotFound, path_to

Activity: TypeAlias = Literal["working", "waiting", "idle", "stopped", "unknown"]

_TERMINAL_STATES: dict[str, Activity] = {
    "working": "working",
    "compacting": "working",
    "needs-you": "waiting",
    "idle": "idle",
}
HELD = re.compile(
    r"/api/(?:agents|automations|canvases|clis|inbox|missions|pins|snips|terminals|workspaces)"
    r"/\{\w+}|/api/pi-settings$"
)
"""How the path of an operation begins, if `target` can read what it acts on."""
_SCHEDULE = ("label", "cron", "tz", "enabled")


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


async def target(daemon: Daemon, path: str) -> JsonObject:
    """What a path acts on, with its fields as an edit writes them. Raises `NotFound`."""
    match [unquote(segment) for segment in path.split("/")[2:]]:
        case ["agents", key, *_]:
            return _with(await fleet(daemon), "id", key, "agent")
        case ["terminals", key, *_]:
            return await _terminal(daemon, key)
        case ["workspaces", key, *rest]:
            workspace = _with(await daemon.get("/api/workspaces"), "id", key, "workspace")
            if rest in (["open"], ["close"]):  # these act on its first agent
                return workspace
            return {name: it for name, it in workspace.items() if name not in ("agent", "agents")}
        case ["clis", key, *_]:
            cli = _with((await daemon.get("/api/clis"))["clis"], "id", key, "CLI")
            return {"name": cli["name"], "tools": cli["config"].get("tools"), **cli}
        case ["automations", key, *_]:
            found = (await daemon.get(path_to("automations", key)))["automation"]
            rules = [pick(rule, _SCHEDULE) for rule in found.get("schedules") or ()]
            return {**found, "schedules": rules}
        case ["missions", key, *_]:
            mission = (await daemon.get(path_to("missions", key)))["mission"]
            agents = {agent["id"]: agent for agent in await fleet(daemon)}
            assigned = (mission.get("assignment") or {}).get("agentId")
            return {**mission, "agent": agents.get(assigned, {})}
        case [kind, key, *_]:
            found = await daemon.get(path_to(kind, key))
            return {**found, "archived": True} if found.get("archivedAt") else dict(found)
        case _:
            return dict((await daemon.get("/api/pi-settings"))["global"])


async def _terminal(daemon: Daemon, key: str) -> JsonObject:
    """A terminal under the name of its agent, if it has one."""
    found: JsonObject = {}
    with contextlib.suppress(NotFound):
        found |= _with((await daemon.get("/api/terminals"))["terminals"], "id", key, "terminal")
    with contextlib.suppress(NotFound):
        agent = _with(await fleet(daemon), "terminalId", key, "agent")
        found |= {**(agent.get("terminal") or {}), "name": agent["name"]}
    if not found:
        raise NotFound(f"PiCode has no terminal with the id {key!r}.")
    return found


def can_resume(terminal: JsonObject) -> bool:
    return bool((terminal.get("lastSession") or {}).get("sessionId"))


async def dependents(daemon: Daemon, path: str, thing: JsonObject) -> JsonObject:
    """What deleting the thing at `path` would take along or strand. A `/` marks other things."""
    match path.split("/")[2:]:
        case ["automations", _]:
            return {"/runs": [run["id"] for run in (await daemon.get(path))["runs"] or ()]}
        case ["agents", _]:
            tasks = (await daemon.send("GET", f"{path}/tasks")).value() or ()
            automations = (await daemon.get("/api/automations"))["items"] or ()
            return {
                "/tasks": [task["id"] for task in tasks],
                "/inbox": [item["title"] for item in await inbox_of(daemon, thing)],
                "/automations": [
                    it["name"] for it in automations if it.get("targetAgentId") == thing["id"]
                ],
            }
        case _:
            return {}


async def inbox_of(daemon: Daemon, agent: JsonObject) -> list[JsonObject]:
    """The open Inbox items that came from an agent, newest first."""
    items = (await daemon.get("/api/inbox", snoozed=1))["items"] or ()
    its = {agent["id"], agent.get("terminalId") or agent["id"]}
    return [item for item in items if item.get("sourceId") in its]


def _with(things: Sequence[JsonObject], field: str, key: str, noun: str) -> JsonObject:
    for thing in things or ():
        if thing.get(field) == key:
            return thing
    raise NotFound(f"PiCode has no {noun} with the id {key!r}.")
