"""Uses the host's tools in the order that the gate does, with no service."""

import json

import jsonschema
import trio

from cognix.plugin import Call, HostConfig, Risk, Tool, ToolFamily, parameters
from cognix_plugins.hosts.picode import cognix_hosts

_WRAPPED = ("settings_set", "reminder_set", "automation_set")


class Harness:
    """The tools that it wraps are hollow here: test_in_service.py has them whole."""

    def __init__(self, **config):
        self.host = cognix_hosts()[0].open(HostConfig(kind="picode", **config))
        hollow = {"description": "", "parameters": parameters(), "risk": Risk.NEVER, "run": None}
        general = ToolFamily("general", [Tool(name=name, **hollow) for name in _WRAPPED])
        families = [*self.host.families, *map(self.host.adapt, [ToolFamily("agents", []), general])]
        self.tools = {tool.name: tool for family in families for tool in family.tools}

    async def risk(self, tool, arguments):
        jsonschema.Draft202012Validator(self.tools[tool].parameters).validate(arguments)
        risk = self.tools[tool].risk
        return await risk(arguments) if callable(risk) else risk

    async def preview(self, tool, arguments):
        await self.risk(tool, arguments)
        return await self.tools[tool].preview(arguments)

    async def run(self, tool, arguments):
        call = Call(arguments)
        if await self.risk(tool, arguments) is not Risk.READ:
            preview = await self.preview(tool, arguments)
            call = Call(arguments, preview.before, subject=preview.subject)
        self._last = tool
        return await self.tools[tool].run(call)

    async def preview_undo(self, result):
        return await self.tools[self._last].preview_undo(json.loads(json.dumps(result.undo)))

    async def undo(self, result):
        """As an owner who confirms whatever card that raises."""
        await self.preview_undo(result)
        await self.tools[self._last].undo(json.loads(json.dumps(result.undo)))

    async def problems(self):
        return await trio.to_thread.run_sync(self.host.problems)


def api(call, body=None, **query):
    method, _, path = call.partition(" ")
    given = {"method": method, "path": path, "query": query or None, "body": body}
    return "api_call", {name: value for name, value in given.items() if value is not None}


def agent_set(action, **fields):
    return "agent_set", {"action": action, **fields}


def in_picode(tool, **fields):
    return tool, {"picode": fields}


def run_extension(daemon, home):
    """Leave what the extension's process does while the daemon runs it."""
    access = {"url": daemon.url, "token": daemon.extension_token}
    access["ca_file"] = str(daemon.folder / "cert.pem")
    (home / "extension.json").write_text(json.dumps(access))
