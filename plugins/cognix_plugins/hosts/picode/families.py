"""The families that every host has, made to reach the daemon too.

A call with no `picode` argument is Cognix's own, and works while the daemon is down.
"""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial

from attrs import evolve, frozen

from cognix.plugin import Call, Json, JsonObject, Preview, Result, Risk, Tool, ToolError, ToolFamily

from ..openapi.intent import Intent
from ..openapi.source import Source
from ..openapi.tables import option
from ..openapi.tools import calling_tool
from . import intents
from .agents import agents_family
from .daemon import Daemon
from .screens import screens
from .state import snapshot

_NO_DOCS = "PiCode's docs are not installed. The owner can run `cognix picode-docs{}`."


@frozen
class _Reach:
    about: str
    schema: JsonObject
    read: Callable[[Daemon, JsonObject], Awaitable[Intent]]


_REACHES = {
    "settings_set": _Reach(
        "Or give only `picode`, to change PiCode's settings; null resets one.",
        intents.SETTINGS,
        intents.settings,
    ),
    "reminder_set": _Reach(
        "For one on a PiCode pin, give only `picode`: `text` or a pin's `id`, a time, `timezone`.",
        intents.REMINDER,
        intents.reminder,
    ),
    "automation_set": _Reach(
        "For one in PiCode, which runs a coding agent in `workspace` or messages `agent`, give "
        "only `picode`; with `id`, it changes that one.",
        intents.AUTOMATION,
        intents.automation,
    ),
    "artifact_publish": _Reach(
        "With `picode`, it becomes a pin in PiCode instead.", intents.ARTIFACT, intents.artifact
    ),
}


def adapt(daemon: Daemon, source: Source, family: ToolFamily, *, has_docs: bool) -> ToolFamily:
    if family.name == "agents":
        return agents_family(daemon, source)
    return evolve(family, tools=[_adapt(daemon, source, tool, has_docs) for tool in family.tools])


def _adapt(daemon: Daemon, source: Source, tool: Tool, has_docs: bool) -> Tool:
    async def state(call: Call) -> Result:
        own, picode = await tool.run(call), await snapshot(daemon)
        if not has_docs:
            picode["docs"] = _NO_DOCS.format(option("--host", daemon.address.config))
        return evolve(own, content=own.content | {"picode": picode})

    async def navigate(call: Call) -> Result:
        result = await tool.run(call)
        current = screens(daemon.address)  # the daemon may have moved since we started
        if result.link and (screen := current.get(result.link.name)):
            return evolve(result, link=screen if screen.title == result.link.title else result.link)
        return result

    match tool.name:
        case "state_get":
            more = "Under `picode`: its agents, workspaces, spend, settings, health and more."
            return evolve(tool, description=f"{tool.description} {more}", run=state)
        case "ui_navigate":
            return evolve(tool, run=navigate, on_host=lambda arguments: False)
        case name if reach := _REACHES.get(name):
            remote = calling_tool(source, name, "", {}, partial(reach.read, daemon))
            return _either(tool, remote, reach)
        case _:
            return tool


def _either(own: Tool, remote: Tool, reach: _Reach) -> Tool:
    is_flag = reach.schema["type"] == "boolean"
    required = own.parameters.get("required", [])

    def choose(arguments: JsonObject) -> tuple[Tool, JsonObject]:
        rest = {name: value for name, value in arguments.items() if name != "picode"}
        if not arguments.get("picode"):
            if missing := [name for name in required if name not in rest]:
                raise ToolError(f"Give `{missing[0]}`, or else `picode`.")
            return own, rest
        if rest and not is_flag:
            raise ToolError(f"With `picode`, leave out `{next(iter(rest))}`.")
        return remote, arguments

    async def risk(arguments: JsonObject) -> Risk:
        tool, given = choose(arguments)
        answer = tool.risk(given) if callable(tool.risk) else tool.risk
        return await answer if inspect.isawaitable(answer) else answer

    async def preview(arguments: JsonObject) -> Preview:
        tool, given = choose(arguments)
        assert tool.preview
        return await tool.preview(given)

    async def run(call: Call) -> Result:
        tool, given = choose(call.arguments)
        return await tool.run(evolve(call, arguments=given))

    def undoer(token: Json) -> Tool:
        return remote if isinstance(token, dict) and "picode" in token else own

    async def preview_undo(token: Json) -> Preview | None:
        tool = undoer(token)
        return await tool.preview_undo(token) if tool.preview_undo else None

    async def undo(token: Json) -> None:
        tool = undoer(token)
        assert tool.undo
        await tool.undo(token)

    properties = own.parameters["properties"] | {"picode": reach.schema}
    needed = required if is_flag else []
    return evolve(
        own,
        description=f"{own.description} {reach.about}",
        parameters=own.parameters | {"properties": properties, "required": needed},
        risk=risk,
        preview=preview,
        run=run,
        undo=undo,
        preview_undo=preview_undo,
        on_host=lambda arguments: bool(arguments.get("picode")),
    )
