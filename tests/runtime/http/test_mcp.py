"""Our MCP server, judged by the official SDK: its client, and its schema of each version."""

import json

import httpx2
import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import methods, version
from starlette.applications import Starlette
from starlette.routing import Route

from cognix._serving import mcp
from cognix._serving.mcp import ToolAnswer, listed
from cognix.plugin import parameters

ECHO = listed("echo", "Say it again.", parameters(text={"type": "string"}))


def http(calls=None):
    async def call(tool, arguments):
        if calls is not None:
            calls.append((tool, arguments))
        return ToolAnswer(json.dumps(arguments), is_error=tool != "echo")

    async def respond(request):
        return await mcp.respond(request, [ECHO], call)

    app = Starlette(routes=[Route("/mcp", respond, methods=["GET", "POST", "DELETE"])])
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://127.0.0.1")


def frame(method, spoken=None, **params):
    if spoken:
        params["_meta"] = {"io.modelcontextprotocol/protocolVersion": spoken}
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


async def post(body, calls=None):
    async with http(calls) as client:
        content = body if isinstance(body, bytes) else json.dumps(body)
        return await client.post("/mcp", content=content)


def test_it_speaks_every_version_that_the_sdk_knows():
    assert mcp.HANDSHAKE_VERSIONS == version.HANDSHAKE_PROTOCOL_VERSIONS
    assert mcp.ENVELOPE_VERSIONS == version.MODERN_PROTOCOL_VERSIONS


@pytest.mark.parametrize(
    ("mode", "agreed"),
    [("legacy", version.LATEST_HANDSHAKE_VERSION), ("auto", version.LATEST_PROTOCOL_VERSION)],
)
async def test_the_official_client_lists_and_calls_tools(mode, agreed):
    async with http() as transport:
        wire = streamable_http_client("http://127.0.0.1/mcp", http_client=transport)
        async with Client(wire, mode=mode) as client:
            [tool] = (await client.list_tools()).tools
            echoed = await client.call_tool("echo", {"text": "olá"})
            failed = await client.call_tool("other")

            assert client.protocol_version == agreed
            assert client.server_info.name == "cognix"
    assert (tool.name, tool.input_schema) == ("echo", ECHO["inputSchema"])
    assert (json.loads(echoed.content[0].text), echoed.is_error) == ({"text": "olá"}, False)
    assert failed.is_error


@pytest.mark.parametrize("spoken", version.KNOWN_PROTOCOL_VERSIONS)
async def test_each_result_fits_the_schema_of_its_version(spoken):
    enveloped = spoken in version.MODERN_PROTOCOL_VERSIONS
    opening = ["server/discover"] if enveloped else ["initialize", "ping"]
    for method in [*opening, "tools/list", "tools/call"]:
        asked = frame(method, spoken if enveloped else None, name="echo", protocolVersion=spoken)
        reply = (await post(asked)).json()

        methods.validate_server_result(method, spoken, reply["result"])
        assert reply["id"] == 7
        assert reply["result"].get("protocolVersion", spoken) == spoken


async def test_a_later_version_is_told_what_we_speak():
    offer = await post(frame("initialize", protocolVersion="2031-01-01"))
    refusal = await post(frame("tools/list", "2031-01-01"))

    assert offer.json()["result"]["protocolVersion"] == "2025-11-25"
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (400, -32022)
    assert refusal.json()["error"]["data"]["supported"] == ["2026-07-28"]


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"{", 400, -32700),
        (b"\xff", 400, -32700),
        pytest.param(b"[" * 100_000, 400, -32700, id="endless"),
        (
            frame("tools/call", name="echo", arguments=json.loads("[" * 200 + "]" * 200)),
            400,
            -32600,
        ),
        ([frame("tools/call", name="echo")], 400, -32600),
        (frame("tools/call", name="echo") | {"id": None}, 400, -32600),
        (frame("tools/call") | {"params": ["echo"]}, 400, -32600),
        (frame("tools/call", name=["echo"]), 200, -32602),
        (frame("tools/call", name="echo", arguments=[]), 200, -32602),
        (frame("prompts/list"), 200, -32601),
        (frame("prompts/list", "2026-07-28"), 404, -32601),
    ],
)
async def test_a_bad_request_gets_its_error_and_calls_nothing(body, status, code):
    calls = []

    reply = await post(body, calls)

    assert (reply.status_code, reply.json()["error"]["code"], calls) == (status, code, [])


async def test_a_notification_is_accepted_and_calls_nothing():
    calls = []

    reply = await post({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "e"}}, calls)

    assert (reply.status_code, reply.content, calls) == (202, b"", [])


async def test_there_is_no_stream_and_no_session():
    async with http() as client:
        assert (await client.get("/mcp")).status_code == 405
        assert (await client.delete("/mcp")).status_code == 405


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
META = st.fixed_dictionaries(
    {"io.modelcontextprotocol/protocolVersion": st.just("2026-07-28") | JUNK}
)
PARAMS = st.fixed_dictionaries(
    {},
    optional={
        "name": st.just("echo") | JUNK,
        "arguments": JUNK,
        "protocolVersion": JUNK,
        "_meta": META | JUNK,
    },
)
METHODS = st.sampled_from(["initialize", "server/discover", "tools/list", "tools/call"])


@settings(max_examples=200)
@given(METHODS, st.integers() | JUNK, PARAMS | JUNK)
def test_any_request_gets_a_result_or_an_error(method, request_id, params):
    reply = trio.run(post, {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})

    assert len({"result", "error"} & reply.json().keys()) == 1
    assert reply.json()["id"] in (request_id, None)
