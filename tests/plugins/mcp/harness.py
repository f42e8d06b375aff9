"""Opens an MCP host from a table that was written by hand, and uses it with no service."""

import contextlib
import json

import tomlkit
import trio
import trio.testing
from click.testing import CliRunner

from cognix._cli.root import build
from cognix._home.config import load_config
from cognix._home.folders import Home
from cognix._hosts.hosts import Hosts
from cognix._plugins import Plugins
from cognix.plugin import Call, Risk
from cognix_plugins.hosts import local, mcp

CLASSES = {"list_notes": 0, "add_note": 2}


def classes_file(path, classes):
    lines = [f"{json.dumps(f'POST /{name}')} = {risk}\n" for name, risk in classes.items()]
    path.write_text("[classes]\n" + "".join(lines))
    return str(path)


def configure(home, classes=CLASSES, **keys):
    table = {"kind": "mcp", "classes": classes_file(home / "notes.toml", classes), **keys}
    (home / "config.toml").write_text(tomlkit.dumps({"hosts": {"notes": table}}))


def opened(home):
    plugins = Plugins([("local", lambda: local), ("mcp", lambda: mcp)])
    return Hosts(plugins, load_config(home / "config.toml"), Home.at(home))["notes"]


class Harness:
    def __init__(self, host):
        self.host = host
        self._tools = {it.name: it for it in host.families[0].tools}

    async def search(self, query):
        return (await self._tools["api_search"].run(Call({"query": query}))).content

    async def preview(self, name, **body):
        return await self._tools["api_call"].preview(arguments(name, body))

    async def run(self, name, **body):
        tool, call = self._tools["api_call"], arguments(name, body)
        if await tool.risk(call) is not Risk.READ:
            await tool.preview(call)
        return (await tool.run(Call(call))).content["body"]

    async def lines(self):
        return {it.operation.removeprefix("POST /"): it for it in await self.host.classes.lines()}

    async def problems(self):
        return await trio.to_thread.run_sync(self.host.problems)


def arguments(name, body=None, **rest):
    return {"method": "POST", "path": f"/{name}", "body": body or {}, **rest}


@contextlib.asynccontextmanager
async def running(home):
    found = opened(home)
    assert not found.failure
    async with trio.open_nursery() as nursery:
        nursery.start_soon(found.host.attach(None).run)
        await trio.testing.wait_all_tasks_blocked()
        yield Harness(found.host)
        nursery.cancel_scope.cancel()


def hosting(home, notes, classes=CLASSES, **keys):
    configure(home, classes, **{"command": notes.command, "sandbox": False, **keys})
    return running(home)


def cognix(*words, typed=None):
    """Run a command in this process."""
    return CliRunner().invoke(build(), [*map(str, words)], input=typed, catch_exceptions=False)
