import json
import threading
from datetime import UTC, datetime

import httpx2
import pytest

from cognix.testing import (
    CallTool,
    Disconnect,
    Refuse,
    Say,
    ScriptedModel,
    Stall,
    Think,
    UsageLimit,
)

MESSAGES, CHAT, RESPONSES = "/v1/messages", "/v1/chat/completions", "/v1/responses"
BODIES = {
    MESSAGES: {
        "system": [{"type": "text", "text": "Be brief."}],
        "tools": [{"name": "mcp__cognix__docs_search"}],
        "messages": [
            {"role": "user", "content": "Earlier"},
            {"role": "user", "content": [{"type": "text", "text": "Thème?"}]},
            {"role": "user", "content": [{"type": "tool_result", "content": "Found"}]},
        ],
    },
    CHAT: {
        "tools": [{"type": "function", "function": {"name": "cognix_docs_search"}}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Earlier"},
            {"role": "user", "content": "Thème?"},
            {"role": "tool", "content": "Found"},
        ],
    },
    RESPONSES: {
        "instructions": "Be brief.",
        "tools": [{"type": "namespace", "name": "mcp__cognix", "tools": [{"name": "docs_search"}]}],
        "input": [
            {"role": "user", "content": "Earlier"},
            {"role": "user", "content": [{"type": "input_text", "text": "Thème?"}]},
            {"type": "function_call_output", "output": "Found"},
        ],
    },
}
every_dialect = pytest.mark.parametrize("path", BODIES)


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


def connect(model):
    return httpx2.Client(base_url=model.url, trust_env=False)


@pytest.fixture
def client(model):
    with connect(model) as client:
        yield client


def ask(client, path=MESSAGES, **changes):
    return client.post(path, json=BODIES[path] | changes)


def said(response):
    return response.json()["content"][0]["text"]


def events(response):
    return [json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: {")]


@every_dialect
def test_a_request_reads_the_same_in_every_dialect(model, client, path):
    sent = ask(client, path).request
    [request] = model.wait_for_requests(1)
    assert (request.system, request.prompt, request.results) == ("Be brief.", "Thème?", ["Found"])
    assert (request.path, request.body, request.size) == (path, BODIES[path], len(sent.content))
    assert request.headers["content-type"] == "application/json"
    assert "Earlier" in request.text


def test_replies_come_in_order_and_then_the_default(model, client):
    model.script(Say("o", "ne"), Say("two"))
    assert [said(ask(client)) for _ in range(3)] == ["one", "two", "OK"]


def test_messages_streams_each_chunk(model, client):
    model.script([Think("hm"), Say("a", "b")])
    stream = events(ask(client, stream=True))
    deltas = [(each["index"], each["delta"]) for each in stream if {"index", "delta"} <= set(each)]
    assert deltas[0] == (0, {"type": "thinking_delta", "thinking": "hm"})
    assert [delta["text"] for index, delta in deltas if index == 1] == ["a", "b"]
    assert stream[-2]["usage"] == {"output_tokens": 2}


def test_chat_streams_each_chunk(model, client):
    model.script([Think("hm"), Say("a", "b")])
    stream = events(ask(client, CHAT, stream=True))
    deltas = [each["choices"][0]["delta"] for each in stream[1:-1]]
    assert deltas == [{"reasoning_content": "hm"}, {"content": "a"}, {"content": "b"}]
    assert stream[-1]["usage"]["completion_tokens"] == 2


def test_chat_answers_in_one_piece(model, client):
    model.script([Say("a", "b"), CallTool("docs_search", {"query": "x"})])
    [choice] = ask(client, CHAT).json()["choices"]
    [call] = choice["message"]["tool_calls"]
    assert (choice["message"]["content"], choice["finish_reason"]) == ("ab", "tool_calls")
    assert call["function"] == {"name": "cognix_docs_search", "arguments": '{"query": "x"}'}


def test_responses_streams_each_chunk_and_calls_into_a_namespace(model, client):
    model.script([Think("hm"), Say("a", "b"), CallTool("docs_search")])
    stream = events(ask(client, RESPONSES, stream=True))
    assert [each["delta"] for each in stream if "delta" in each] == ["hm", "a", "b", "{}"]
    call = stream[-1]["response"]["output"][-1]
    assert (call["namespace"], call["name"]) == ("mcp__cognix", "docs_search")
    assert model.requests[0].tools == ["mcp__cognix__docs_search"]


def test_responses_sees_tools_in_the_input_and_calls_a_freeform_one(model, client):
    space = {"type": "namespace", "name": "functions", "tools": [{"type": "custom", "name": "ed"}]}
    offer = {"type": "additional_tools", "role": "developer", "tools": [space]}
    model.script(CallTool("ed", {"input": "1d"}))
    stream = events(ask(client, RESPONSES, stream=True, tools=None, input=[offer]))
    [call] = stream[-1]["response"]["output"]
    assert (call["type"], call["name"], call["input"]) == ("custom_tool_call", "ed", "1d")
    assert model.requests[0].tools == ["ed"]


@pytest.mark.parametrize(
    ("name", "offered", "called"),
    [
        (
            "docs_read",
            ["mcp__other__docs_read", "mcp__cognix__docs_read"],
            "mcp__cognix__docs_read",
        ),
        ("docs_read", ["mcp__other__docs_read"], "mcp__other__docs_read"),
        ("docs_read", ["mcp_cognix_docs_read"], "mcp_cognix_docs_read"),
        ("docs_read", ["cognix_docs_read", "docs_read"], "docs_read"),
        ("read", ["cognix_docs_read", "mcp__cognix__docs_read"], "read"),
        ("Bash", ["cognix_docs_read"], "Bash"),
    ],
)
def test_a_short_name_becomes_the_one_on_offer(model, client, name, offered, called):
    model.script(CallTool(name))
    response = ask(client, tools=[{"name": each} for each in offered])
    assert response.json()["content"][0]["name"] == called


def test_a_request_with_no_tools_leaves_the_script_alone(model, client):
    model.script(Say("scripted"))
    assert [said(ask(client, tools=[])), said(ask(client))] == ["Aside", "scripted"]
    assert (len(model.asides), len(model.requests)) == (1, 1)


def test_a_request_that_forces_a_tool_leaves_the_script_alone(model, client):
    model.script(Say("scripted"))
    title = ask(client, tool_choice={"type": "function", "function": {"name": "title"}})
    assert [said(title), said(ask(client, tool_choice="auto"))] == ["Aside", "scripted"]


def test_respond_answers_even_asides_when_they_are_off():
    model = ScriptedModel(respond=lambda request: Say(request.prompt), asides=False)
    with model, connect(model) as client:
        assert said(ask(client, tools=[])) == "Thème?"


def test_an_error_in_respond_is_raised_on_closing():
    model = ScriptedModel(respond=lambda request: Say(request.results[5]))
    with pytest.raises(IndexError), model, connect(model) as client:
        assert ask(client).status_code == 400


@pytest.mark.parametrize("reply", ["text", [Say("a"), Refuse(500)]])
def test_a_reply_that_cannot_be_sent_is_rejected_at_once(model, reply):
    with pytest.raises(TypeError, match="reply"):
        model.script(reply)


@every_dialect
def test_refuse_is_an_http_error(model, client, path):
    model.script(Refuse(503, "Busy", {"retry-after": "1"}))
    response = ask(client, path, stream=True)
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
    assert response.json()["error"]["message"] == "Busy"


def test_a_usage_limit_says_when_it_resets(model, client):
    model.script(*[UsageLimit(datetime.fromtimestamp(2_000_000_000, UTC))] * 3)
    assert ask(client).headers["anthropic-ratelimit-unified-reset"] == "2000000000"
    assert ask(client, RESPONSES).json()["error"]["resets_at"] == 2_000_000_000
    assert "2033-05-18T03:33:20" in ask(client, CHAT).json()["error"]["message"]


@every_dialect
@pytest.mark.parametrize("stream", [True, False])
def test_disconnect_leaves_the_reply_unfinished(model, client, path, stream):
    model.script([Say("a"), Disconnect()])
    with pytest.raises(httpx2.RemoteProtocolError):
        ask(client, path, stream=stream)


def test_a_stall_holds_the_rest_until_it_is_released(model, client):
    stall = Stall()
    model.script(*[[Say("before"), stall, Say("after")]] * 2)
    body = BODIES[CHAT] | {"stream": True}
    with pytest.raises(httpx2.ReadTimeout):
        client.post(CHAT, json=body, timeout=httpx2.Timeout(5, read=0.1))
    with client.stream("POST", CHAT, json=body) as response:
        lines = response.iter_lines()
        assert any("before" in line for line in lines)
        stall.release()
        assert "after" in "".join(lines)


def test_closing_ends_stalled_replies_and_every_thread():
    before = set(threading.enumerate())
    with httpx2.Client(trust_env=False) as client:
        with ScriptedModel(respond=lambda request: Stall()) as model:
            body = BODIES[CHAT] | {"stream": True}
            request = client.build_request("POST", model.url + CHAT, json=body)
            response = client.send(request, stream=True)
        assert set(threading.enumerate()) <= before
        with pytest.raises(httpx2.RemoteProtocolError):
            response.read()


def test_only_paths_outside_the_model_apis_are_strays(model, client):
    assert client.head("/").status_code == client.get("/canary?x=1").status_code == 404
    assert client.get("/v1/models").json()["data"][0]["id"] == "scripted"
    assert client.post("/v1/messages/count_tokens", content="x" * 40).json() == {"input_tokens": 11}
    assert (model.strays, model.requests) == (["/", "/canary?x=1"], [])


@every_dialect
@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b"{}", b'{"messages":[1],"input":[1]}'])
def test_a_malformed_request_is_refused_and_takes_no_reply(model, client, path, content):
    model.script(Say("kept"))
    assert client.post(path, content=content).status_code == 400
    assert said(ask(client)) == "kept"


def test_waiting_in_vain_says_what_came(model):
    with pytest.raises(TimeoutError, match="0 of 1 requests"):
        model.wait_for_requests(1, timeout=0)
