"""Claude Code as a brain: the opening that waits for our tools, and the check of the lock."""

from collections.abc import Iterator, Sequence

from cognix.plugin import BrainError, Json, JsonObject, Ready, Signal
from cognix.plugin.frames import objects

from .stream import StreamWire, names

SERVER = "cognix"
_PREFIX = f"mcp__{SERVER}__"


class ClaudeWire(StreamWire):
    def __init__(self, tools: Sequence[str]) -> None:
        super().__init__()
        self._tools = tools

    def compact(self) -> Iterator[Signal]:
        return self.prompt("/compact")

    def _advance(self, response: JsonObject) -> Iterator[Signal]:
        if self._step == "initialize":
            # The CLI connects in the background, and this is the request that waits for it.
            yield from self._begin("mcp_reconnect", serverName=SERVER)
        elif self._step == "mcp_reconnect":
            yield self._measure()
            yield from self._begin("mcp_status")
        else:
            server = _our_server(response.get("response"), "mcpServers")
            self._require_our_tools(names(server, "tools", "name"))
            self._step = None
            yield Ready()

    def _check(self, init: JsonObject) -> None:
        tools = init.get("tools")
        if not isinstance(tools, list):
            raise BrainError("It did not say which tools it has, so its lock cannot be checked.")
        if extra := [name for name in map(str, tools) if not name.startswith(_PREFIX)]:
            raise BrainError(f"It has tools that Cognix did not give it: {', '.join(extra)}.")
        _our_server(init, "mcp_servers")
        self._require_our_tools([name.removeprefix(_PREFIX) for name in tools])

    def _require_our_tools(self, offered: Sequence[str]) -> None:
        if missing := [tool for tool in self._tools if tool not in offered]:
            raise BrainError(f"It did not load Cognix's tools: {', '.join(missing)}.")


def _our_server(parent: Json, key: str) -> JsonObject:
    """Return the state of our MCP server, which must be connected and the only one."""
    if extra := [name for name in names(parent, key, "name") if name != SERVER]:
        raise BrainError(f"It has MCP servers that Cognix did not give it: {', '.join(extra)}.")
    for server in objects(parent, key):
        if server.get("status") == "connected":
            return server
    raise BrainError("It is not connected to Cognix's tools.")
