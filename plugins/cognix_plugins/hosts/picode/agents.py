"""The `agents` family, on the daemon's agents."""

from collections.abc import Sequence

from attrs import frozen

from cognix.plugin import (
    Call,
    JsonObject,
    Result,
    Risk,
    Tool,
    ToolError,
    ToolFamily,
    parameters,
)

from ..openapi.intent import Intent
from ..openapi.source import Source
from ..openapi.tools import calling_tool, sends_nothing
from . import things
from .daemon import Daemon, call, path_to
from .screens import screen_for

_RECENT_ITEMS, _ITEM_CHARACTERS = 3, 4000
_FIELDS = {
    "create": (("workspace", "cli"), ("name", "text", "model")),
    "message": (("agent", "text"), ()),
    "rename": (("agent", "name"), ()),
    **dict.fromkeys(("start", "stop", "remove"), (("agent",), ())),
}
"""For each action, the fields that it needs and those that it may have."""


def agents_family(daemon: Daemon, source: Source) -> ToolFamily:
    agents, text = _Agents(daemon), {"type": "string", "minLength": 1}
    read = Tool(
        name="agent_read",
        description="List PiCode's agents with their state, its workspaces and its CLIs. With "
        "`agent`, a name or id: that one, and its latest results and questions.",
        parameters=parameters(agent=text, optional=["agent"]),
        risk=Risk.READ,
        run=agents.read,
        sends_text=sends_nothing,
    )
    change = calling_tool(
        source,
        "agent_set",
        "Act on a PiCode agent. create needs `workspace` and `cli`, and starts it with `text` as "
        "its task. The others need `agent`; message also `text`, and rename `name`.",
        parameters(
            action={"type": "string", "enum": list(_FIELDS)},
            **dict.fromkeys(("agent", "workspace", "cli", "name", "text", "model"), text),
            optional=("agent", "workspace", "cli", "name", "text", "model"),
        ),
        agents.intent,
    )
    return ToolFamily("agents", [read, change])


def outline(agent: JsonObject) -> JsonObject:
    about = {name: agent.get(name) for name in ("id", "name", "cli", "workspace", "model")}
    about |= {"state": things.activity(agent), "asks": things.question(agent)}
    return {name: value for name, value in about.items() if value}


@frozen
class _Agents:
    daemon: Daemon

    async def read(self, asked: Call) -> Result:
        fleet = await things.fleet(self.daemon)
        if wanted := asked.arguments.get("agent"):
            return await self._read_one(things.choose(fleet, wanted, "agent"))
        clis = (await self.daemon.get("/api/clis"))["clis"]
        content = {
            "agents": [outline(agent) for agent in fleet],
            "workspaces": await things.workspaces(self.daemon),
            "clis": [cli["id"] for cli in clis if cli.get("installed")],
        }
        return Result(content, f"{len(fleet)} agent{'s' * (len(fleet) != 1)}")

    async def _read_one(self, agent: JsonObject) -> Result:
        recent = [
            {name: item.get(name, "")[:_ITEM_CHARACTERS] for name in ("kind", "title", "body")}
            for item in await things.inbox_of(self.daemon, agent)
        ]
        link = screen_for(self.daemon.address, path_to("agents", agent["id"]), agent["name"])
        content = outline(agent) | {"inbox": recent[:_RECENT_ITEMS]}
        return Result(content, things.activity(agent), link=link)

    async def intent(self, arguments: JsonObject) -> Intent:
        action = arguments["action"]
        _check_fields(arguments, action, *_FIELDS[action])
        if action == "create":
            return await self._creation(arguments)
        agent = things.choose(await things.fleet(self.daemon), arguments["agent"], "agent")
        path, state = path_to("agents", agent["id"]), things.activity(agent)
        who = f"an agent in {agent.get('workspace', 'PiCode')}"
        match action:
            case "rename":
                return Intent(call("PATCH", path, {"name": arguments["name"]}), f"Rename {who}")
            case "remove":
                return Intent(call("DELETE", path), f"Stop and remove {who}")
            case "start" if not agent["running"]:
                return Intent(await self._start(agent), f"Start {who}")
            case "start" if state == "stopped":
                raise ToolError(f"{agent['name']} has died, but PiCode holds it. Stop it first.")
            case "stop" if agent["running"]:
                return Intent(call("POST", f"{path}/close"), f"Stop {who}")
            case "message" if state != "stopped":
                return Intent(_message(agent, arguments["text"]), f"Send a message to {who}")
            case _:
                raise ToolError(f"Cannot {action} {agent['name']}: it is {state}.")

    async def _start(self, agent: JsonObject) -> JsonObject:
        if (agent.get("cli") or "pi") == "pi":
            return call("POST", path_to("agents", agent["id"], "managed", "start"))
        path = path_to("terminals", agent["terminalId"], "launch", "start")
        terminal = await things.target(self.daemon, path)
        return call("POST", path, {"resume": True} if things.can_resume(terminal) else {})

    async def _creation(self, arguments: JsonObject) -> Intent:
        workspaces, cli = await things.workspaces(self.daemon), arguments["cli"]
        workspace = things.choose(workspaces, arguments["workspace"], "workspace")
        body = {name: it for name, it in arguments.items() if name in ("cli", "name", "model")}
        if "model" in body and cli != "pi":
            raise ToolError("PiCode sets `model` only for a pi agent.")
        if task := arguments.get("text"):
            body["prompt"] = task if cli == "pi" else " ".join(task.split())  # one argument
        start = (
            "agents/{reply.id}/managed" if cli == "pi" else "terminals/{reply.terminalId}/launch"
        )
        return Intent(
            call("POST", path_to("workspaces", workspace["id"], "agents"), body),
            f"Start a new {cli} agent in {workspace['name']} ({workspace['path']})",
            then=call("POST", f"/api/{start}/start", {}),
        )


def _check_fields(given: JsonObject, action: str, needs: Sequence[str], may: Sequence[str]) -> None:
    if missing := [name for name in needs if name not in given]:
        raise ToolError(f"{action} needs `{missing[0]}`.")
    if extra := [name for name in given if name not in ("action", *needs, *may)]:
        raise ToolError(f"{action} takes no `{extra[0]}`.")


def _message(agent: JsonObject, text: str) -> JsonObject:
    if agent["mode"] == "managed" or not agent.get("terminalId"):
        return call("POST", path_to("agents", agent["id"], "prompt"), {"message": text})
    if things.activity(agent) == "working":
        raise ToolError(f"{agent['name']} is working, and its terminal takes a message only after.")
    return call("POST", path_to("terminals", agent["terminalId"], "prompt"), {"message": text})
