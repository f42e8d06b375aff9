"""A server's API as it is now, from its list of tools, the classes file and the owner's pins."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import trio

from cognix.plugin import HostConfig

from ..openapi.source import Source
from .files import Files, Tools
from .server import Server

if TYPE_CHECKING:
    from ..openapi.api import Api
    from ..openapi.spec.operations import Spec
    from .api import McpApi


class McpSource(Source):
    def __init__(self, config: HostConfig) -> None:
        super().__init__(config, self._make)
        self.config, self.files = config, Files(config)
        self.server = Server(config, self.files)
        self._tools: Tools = {}
        self._seen: Tools = {}
        self._one_at_a_time = trio.Lock()

    async def load(self) -> McpApi:
        return await self._load_with(await self.server.tools())

    async def load_afresh(self) -> McpApi:
        self.server.distrust_list()
        return await self.load()

    async def load_without_starting(self) -> McpApi:
        """A server that is not up is started only if it has never listed its tools."""
        if not self.server.is_up and (tools := await trio.to_thread.run_sync(self.files.listed)):
            return await self._load_with(tools)
        return await self.load_afresh()

    async def _load_with(self, tools: Tools) -> McpApi:
        async with self._one_at_a_time:
            seen = await trio.to_thread.run_sync(self.files.seen)
            if (tools, seen) != (self._tools, self._seen):
                self._tools, self._seen, self._api = tools, seen, None
            return cast("McpApi", await super().load())

    def _make(self, spec: Spec | None, classes: bytes) -> Api:
        from .api import McpApi
        from .catalog import offer

        if self._tools != self.files.listed():
            self.files.save_listed(self._tools)
        offered = offer(self.config, self.files, self._tools, classes)
        return McpApi(self.config, self.server, offered)


class Searched(Source):
    """The same API for a search, which should not start every server."""

    def __init__(self, source: McpSource) -> None:
        self._source = source

    async def load(self) -> Api:
        return await self._source.load_without_starting()
