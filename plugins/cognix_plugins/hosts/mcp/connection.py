"""One session with a server, through the SDK's client. It is imported in a thread, at first use.

The client has no callback for sampling, elicitation or roots, so it offers none and refuses each.
"""

import contextlib
import json
import logging
from collections.abc import AsyncIterator
from importlib.metadata import version

import httpx2
import mcp_types as types
import trio
from mcp import Client
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from cognix.plugin import HostConfig, JsonObject, OutcomeUnknown, ToolError, redact

from ..openapi.calls.transport import cause
from . import remote
from .files import Tools
from .stdio import Stdio

MAX_TOOLS = 2000
MAX_LIST_CHARACTERS = 8 * 2**20

_QUOTED = 500

for _name in "mcp", "client":  # what the SDK logs as an error, it also raises
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class Connection:
    _client: Client

    def __init__(self, config: HostConfig, *, may_sign_in: bool = False) -> None:
        self._config, self._may_sign_in = config, may_sign_in
        self._stdio: Stdio | None = None
        self.list_changed = False

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Raises `ToolError` if the server does not start or answer.

        A process gets the handshake first: many crash on the question that replaced it.
        """
        try:
            async with contextlib.AsyncExitStack() as stack:
                try:
                    first = self._new_client("auto" if self._config.url else "legacy")
                    self._client = await stack.enter_async_context(first)
                except Exception as error:
                    if self._config.url or not _wants_no_handshake(_first_of(error)):
                        raise
                    self._client = await stack.enter_async_context(self._new_client("auto"))
                yield
        except Exception as error:
            raise self._failure(error) from None

    def _new_client(self, mode: str) -> Client:
        self._stdio = None if self._config.url else Stdio(self._config)
        return Client(
            self._stdio.streams()
            if self._stdio
            else remote.streams(self._config, may_sign_in=self._may_sign_in),
            mode=mode,
            client_info=types.Implementation(name="cognix", version=version("cognix-copilot")),
            message_handler=self._hear,
            cache=None,
            validate_tool_results=False,
        )

    @property
    def has_ended(self) -> bool:
        return bool(self._stdio and self._stdio.ending)

    @property
    def last_words(self) -> str:
        return self._stdio.last_words if self._stdio else ""

    async def tools(self) -> Tools:
        """Every page of the list. Raises `ToolError`."""
        self.list_changed = False
        tools: dict[str, JsonObject] = {}
        cursor, size = None, 0
        try:
            for _ in range(MAX_TOOLS):
                page = await self._client.list_tools(cursor=cursor)
                found = {tool.name: _definition(tool) for tool in page.tools}
                tools |= found
                size += len(json.dumps(found))
                if len(tools) > MAX_TOOLS or size > MAX_LIST_CHARACTERS:
                    break
                if not (cursor := page.next_cursor):
                    return tools
        except Exception as error:
            raise self._failure(error) from None
        raise ToolError(
            f"The server's list of tools is over {MAX_TOOLS:,} tools or pages, "
            f"or {MAX_LIST_CHARACTERS >> 20} MiB."
        )

    async def call(self, name: str, arguments: JsonObject) -> JsonObject:
        """Send one call, once. Raises `ToolError` only if the server cannot have run it."""
        try:
            result = await self._client.session.call_tool(
                name, arguments, allow_input_required=True
            )
        except (OAuthError, SessionNotFoundError) as error:
            raise self._failure(error) from None
        except Exception as error:
            raise OutcomeUnknown(str(self._failure(error))) from None
        if not isinstance(result, types.CallToolResult):
            raise OutcomeUnknown(
                f"{name} asked for the model, the owner's input or their folders. "
                "Cognix gives a server none of those."
            )
        return result.model_dump(by_alias=True, exclude_none=True)

    async def _hear(self, message: object) -> None:
        self.list_changed |= isinstance(message, types.ToolListChangedNotification)
        await trio.lowlevel.checkpoint()

    def _failure(self, error: BaseException) -> ToolError:
        error = _first_of(error)
        server = f"The MCP server at {self._config.url}" if self._config.url else "The MCP server"
        match error:
            case ToolError():
                return error
            case AuthorizationRequiredError():
                return remote.sign_in_needed(self._config)
            case OAuthError():
                said = f"The sign-in at {self._config.url} failed: {error}"
            case _ if self._stdio and self._stdio.ending:
                return ToolError(f"{server} stopped. {self._stdio.ending}")
            case ConnectionClosedError() | httpx2.HTTPError():
                said = f"{server} gave no answer ({cause(error.__cause__ or error)})."
            case MCPError():
                said = f"{server} answered with an error: {error.message}"
            case _:
                said = f"{server} does not keep to the protocol: {error}"
        return ToolError(redact(said[: 10 * _QUOTED])[:_QUOTED])


def _first_of(error: BaseException) -> BaseException:
    return _first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _wants_no_handshake(error: BaseException) -> bool:
    refusals = types.METHOD_NOT_FOUND, types.UNSUPPORTED_PROTOCOL_VERSION
    return isinstance(error, MCPError) and error.code in refusals


def _definition(tool: types.Tool) -> JsonObject:
    """All of a tool that Cognix reads, and so all that the owner accepts."""
    parts = {"title", "description", "input_schema", "output_schema", "annotations"}
    return tool.model_dump(mode="json", by_alias=True, exclude_none=True, include=parts)
