"""The MCP server `cognix`, on the official SDK. Imported only once a brain starts."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import mcp_types as types
import trio
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

import cognix
from cognix._gate.answers import ToolAnswer
from cognix.plugin import JsonObject

from .exchange import MAX_BODY_BYTES, cancel_on_disconnect


async def serve_request(
    tools: Iterable[tuple[str, str, JsonObject]],
    call: Callable[[str, JsonObject], Awaitable[ToolAnswer]],
    scope: Scope,
    receive: Receive,
    send: Send,
) -> None:
    """Answer one request. If the CLI hangs up, `call` is cancelled.

    Each of `tools` is a name, a description and a schema.
    """

    async def list_tools(context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=name, description=description, input_schema=schema)
                for name, description, schema in tools
            ]
        )

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        answer = await call(params.name, params.arguments or {})
        content = types.TextContent(type="text", text=answer.text)
        return types.CallToolResult(content=[content], is_error=answer.is_error)

    unread: list[Message] = [{"type": "http.request", "body": await Request(scope, receive).body()}]

    async def replay() -> Message:
        if not unread:
            await trio.sleep_forever()
        return unread.pop()

    server = Server(
        "cognix", version=cognix.__version__, on_list_tools=list_tools, on_call_tool=call_tool
    )
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with trio.open_nursery() as nursery:
        nursery.start_soon(cancel_on_disconnect, receive, nursery.cancel_scope)
        async with manager.run():
            await manager.handle_request(scope, replay, send)
        nursery.cancel_scope.cancel()
