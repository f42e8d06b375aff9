"""Puts the host together. The server, and the SDK, wait for its first use."""

import contextlib
from functools import partial
from pathlib import PurePath
from urllib.parse import urlsplit

import trio
from attrs import evolve

from cognix.plugin import Attachment, ConfigError, Host, HostConfig, JsonObject, downloads_code

from ..openapi.calls import auth
from ..openapi.intent import Intent
from ..openapi.tools import api_family
from ..openapi.watches.kinds import watch_kinds
from . import options
from .files import Files
from .review import McpClasses, find_problems
from .source import McpSource, Searched


def open_host(config: HostConfig) -> Host:
    options.check(config)
    auth.check_scheme(config)
    options.register_secrets(config.options)
    with contextlib.suppress(ConfigError):  # reported by the first call, and by the doctor
        auth.read_token(config.token_file)
    source = McpSource(config)
    life, family = _Life(source), api_family(source)
    searches = {it.name: it for it in api_family(Searched(source)).tools if it.describes_host}

    async def relays(arguments: JsonObject) -> bool:
        api = await source.load_without_starting()
        tool = api.offer.tools[api.prepare(Intent(arguments))[0].operation.name]
        return tool.get("annotations", {}).get("openWorldHint") is True

    tools = [searches.get(it.name) or evolve(it, relays=relays) for it in family.tools]
    return Host(
        title=title(config),
        families=[evolve(family, tools=tools)],
        problems=life.problems,
        watch_kinds=watch_kinds(source, config),
        attach=lambda link: Attachment(run=life.run),
        secrets=[source.files.folder],
        classes=McpClasses(source),
        describe=partial(_describe, config, source.files),
        described_in=[*source.files.of_tools, *filter(None, [config.classes])],
    )


def _describe(config: HostConfig, files: Files) -> dict[str, str]:
    """Only the tools that the owner has seen as they are. The server is not started."""
    from ..openapi.classes.rules import classify, read_file
    from ..openapi.describing import page
    from .catalog import spec_of

    seen = files.seen()
    spec = spec_of(
        {name: it for name, it in (files.listed() or {}).items() if seen.get(name) == it}
    )
    classed = classify(spec, read_file(config.classes), config.classes).rules
    return {"tools.md": page("Tools", "", classed)} if classed else {}


def title(config: HostConfig) -> str:
    """It leaves out a command's arguments, which may hold a secret."""
    if config.url:
        return f"the MCP server at {urlsplit(config.url).netloc}"
    command = config.options.command
    downloads = ", which downloads code" if downloads_code(command) else ""
    return f"the MCP server run by {PurePath(command[0]).name}{downloads}"


class _Life:
    """In the service a check asks the service's own server. Elsewhere it starts one for itself."""

    def __init__(self, source: McpSource) -> None:
        self._source = source
        self._service: trio.lowlevel.TrioToken | None = None

    async def run(self) -> None:
        async with self._source.server.running():
            self._service = trio.lowlevel.current_trio_token()
            await self._source.drop_when_idle()

    def problems(self) -> list[str]:
        if self._service:
            return trio.from_thread.run(find_problems, self._source, trio_token=self._service)
        return trio.run(self._check_alone)

    async def _check_alone(self) -> list[str]:
        source = McpSource(self._source.config)
        async with source.server.running():
            return await find_problems(source)
