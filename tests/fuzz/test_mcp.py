import json

import trio
from hypothesis import strategies as st
from starlette.requests import Request

from cognix._serving import mcp
from cognix._serving.mcp import ToolAnswer
from tests.support.fuzzing import fuzz, mutated

ENVELOPE = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}
CALL = {"name": "docs_search", "arguments": {"query": "a"}}
REQUESTS = [
    {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    for method, params in [
        ("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}}),
        ("server/discover", ENVELOPE),
        ("tools/list", ENVELOPE),
        ("tools/call", CALL),
        ("tools/call", CALL | ENVELOPE),
    ]
]


def strict(body):
    """As JavaScript reads JSON: there is no NaN."""
    return json.loads(body.decode(), parse_constant=int)


@fuzz(100, st.sampled_from(REQUESTS).flatmap(mutated))
def test_a_damaged_request_gets_one_answer_and_makes_only_a_sound_call(example):
    unread = [{"type": "http.request", "body": json.dumps(example).encode()}]
    calls = []

    async def receive():
        return unread.pop() if unread else await trio.sleep_forever()

    async def call(name, arguments):
        calls.append((type(name), type(arguments)))
        return ToolAnswer("Done")

    response = trio.run(mcp.respond, Request({"type": "http", "method": "POST"}, receive), [], call)

    if response.status_code == 202:
        assert ("id" in example, calls) == (False, [])
    else:
        answer = strict(response.body)
        assert len(answer.keys() & {"result", "error"}) == 1
        assert calls == [(str, dict)] * ("content" in answer.get("result", {}))
