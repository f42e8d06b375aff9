"""The MCP server `cognix`: tools only, no session, and one JSON answer to each POST.

The official SDK would double the service's memory and delay the first answer by over a second, for
these five methods. Its client and its schemas check this module in the tests.
"""

import json
from collections.abc import Awaitable, Callable, Sequence

import trio
from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response

import cognix
from cognix._model.json_values import MAX_DEPTH, dumps, too_deep
from cognix._model.text import not_utf8
from cognix.plugin import FileData, Json, JsonObject

from .server import cancel_on_disconnect

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
ENVELOPE_VERSIONS = ("2026-07-28",)
"""These have no handshake: each request names its version."""

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_SERVER = {"name": "cognix", "version": cognix.__version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}
_DEEPEST = 4 * MAX_DEPTH
"""Beyond the gate's own limit, so that the brain hears of that one from the gate."""


@frozen
class ToolAnswer:
    text: str
    """Always one JSON object, so that no text inside it can close the wrapper."""
    is_error: bool = False
    images: Sequence[FileData] = ()


Caller = Callable[[str, JsonObject], Awaitable[ToolAnswer]]


class _Failure(Exception):
    def __init__(self, code: int, message: str, status: int = 200, **data: Json) -> None:
        self.status = status
        self.error = {"code": code, "message": message, "data": data}


def listed(name: str, description: str, parameters: JsonObject) -> JsonObject:
    return {"name": name, "description": description, "inputSchema": parameters}


async def respond(request: Request, tools: Sequence[JsonObject], call: Caller) -> Response:
    """Answer one request. If the CLI hangs up, `call` is cancelled."""
    if request.method != "POST":  # there is no stream to open, and no session to end
        return Response(status_code=405, headers={"Allow": "POST"})
    body, response = await request.body(), Response(status_code=204)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(cancel_on_disconnect, request.receive, nursery.cancel_scope)
        response = await _reply(body, tools, call)
        nursery.cancel_scope.cancel()
    return response


async def _reply(body: bytes, tools: Sequence[JsonObject], call: Caller) -> Response:
    frame: JsonObject = {}
    try:
        frame = _frame(body)
        if "id" not in frame:  # no notification needs anything of us
            return Response(status_code=202)
        result = await _result(frame["method"], frame.get("params") or {}, tools, call)
        status, outcome = 200, {"result": result}
    except _Failure as failure:
        status, outcome = failure.status, {"error": failure.error}
    reply = {"jsonrpc": "2.0", "id": frame.get("id"), **outcome}
    return Response(dumps(reply), status, media_type="application/json")


def _frame(body: bytes) -> JsonObject:
    try:
        frame = json.loads(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise _Failure(-32700, not_utf8("The body", error), 400) from None
    except (ValueError, RecursionError):
        raise _Failure(-32700, "The body is not JSON.", 400) from None
    if too_deep(frame, _DEEPEST):
        raise _Failure(-32600, f"The request is nested deeper than {_DEEPEST}.", 400)
    match frame:
        case {"jsonrpc": "2.0", "method": str()} if type(frame.get("id", 0)) in (int, str):
            if isinstance(frame.get("params"), dict | None):
                return dict(frame)
    raise _Failure(-32600, "The body must be one JSON-RPC request or notification.", 400)


async def _result(
    method: str, params: JsonObject, tools: Sequence[JsonObject], call: Caller
) -> JsonObject:
    enveloped = _is_enveloped(params)
    result: JsonObject
    match method:
        case "initialize" if not enveloped:
            wanted = params.get("protocolVersion")
            version = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {
                "protocolVersion": version,
                "capabilities": _CAPABILITIES,
                "serverInfo": _SERVER,
            }
        case "ping" if not enveloped:
            return {}
        case "server/discover" if enveloped:
            versions = list(ENVELOPE_VERSIONS)
            result = {"supportedVersions": versions, "capabilities": _CAPABILITIES, **_UNCACHED}
        case "tools/list":
            result = {"tools": list(tools), **(_UNCACHED if enveloped else {})}
        case "tools/call":
            name, arguments = params.get("name"), params.get("arguments")
            if not (isinstance(name, str) and isinstance(arguments, dict | None)):
                raise _Failure(-32602, "A call needs a `name`, and its `arguments` as an object.")
            answer = await call(name, arguments or {})
            images = [
                {"type": "image", "mimeType": it.media_type, "data": it.as_base64()}
                for it in answer.images
            ]
            result = {
                "content": [{"type": "text", "text": answer.text}, *images],
                "isError": answer.is_error,
            }
        case _:
            raise _Failure(-32601, "Method not found", 404 if enveloped else 200)
    if enveloped:
        signature = {"io.modelcontextprotocol/serverInfo": _SERVER}
        return {**result, "resultType": "complete", "_meta": signature}
    return result


def _is_enveloped(params: JsonObject) -> bool:
    meta = params.get("_meta")
    version = meta.get(_VERSION_KEY) if isinstance(meta, dict) else None
    if version is None or version in HANDSHAKE_VERSIONS:
        return False
    if version not in ENVELOPE_VERSIONS:
        versions = {"supported": list(ENVELOPE_VERSIONS), "requested": str(version)[:64]}
        raise _Failure(-32022, "Unsupported protocol version", 400, **versions)
    return True
