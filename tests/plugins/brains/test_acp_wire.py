import contextlib
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cognix.plugin import (
    BrainError,
    Ended,
    Handshake,
    Identity,
    Occupancy,
    Paragraph,
    Ready,
    Spent,
    Text,
    Thinking,
)
from cognix.plugin.acp import AcpWire
from tests.support.acp import CAPABLE, Agent, model_choice, session

NOON = datetime(2031, 5, 1, 12, tzinfo=UTC)


def start(**changes):
    return Agent(AcpWire(session(**changes)))


@pytest.fixture
def agent():
    return start().begin()


def test_each_step_of_the_opening_is_named_and_offers_only_our_server():
    agent = start()
    assert agent.opening == [Handshake("initialize")]
    assert agent.request["params"]["clientCapabilities"] == {
        "fs": {"readTextFile": False, "writeTextFile": False},
        "terminal": False,
    }
    assert agent.greet() == [Handshake("session/new")]
    [server] = agent.request["params"]["mcpServers"]
    assert (server["name"], server["url"]) == ("cognix", "http://127.0.0.1:1/mcp")
    assert server["headers"] == [{"name": "Authorization", "value": "Bearer secret-token"}]
    assert agent.answer({"sessionId": "s1"}) == [Identity(session="s1"), Ready()]


def test_an_agent_that_announces_nothing_gets_the_bridge_with_the_token_out_of_argv():
    agent = start()
    agent.answer({})
    [server] = agent.request["params"]["mcpServers"]
    assert "secret-token" not in " ".join(server["args"])
    assert server["env"] == [{"name": "COGNIX_MCP_TOKEN", "value": "secret-token"}]
    assert agent.answer({"sessionId": "s1", "configOptions": None})[-1] == Ready()


def test_another_version_of_the_protocol_is_refused():
    with pytest.raises(BrainError, match="version 2"):
        start().answer({"protocolVersion": 2})


def test_a_new_session_needs_an_id():
    agent = start()
    agent.greet()
    with pytest.raises(BrainError, match="sessionId"):
        agent.answer({})


@pytest.mark.parametrize(
    ("can", "method"), [(CAPABLE, "session/resume"), ({"loadSession": True}, "session/load")]
)
def test_replayed_history_is_not_new(can, method):
    agent = start(resume="old")
    assert agent.greet(can) == [Handshake(method)]
    assert agent.request["params"]["sessionId"] == "old"
    assert agent.chunk("An old answer") == []
    assert agent.update("tool_call", toolCallId="c", kind="edit", status="completed") == []
    assert agent.answer(None) == [Identity(session="old"), Ready()]


def test_an_agent_that_cannot_resume_fails_before_it_is_ready():
    assert start(resume="old").greet({}) == [Ended("failed", "It cannot resume a session.")]


def test_a_stale_session_fails_before_it_is_ready():
    agent = start(resume="old")
    agent.greet()
    assert agent.fail("No such session", -32002) == [Ended("failed", "No such session")]


def test_the_wanted_model_is_chosen_before_it_is_ready():
    agent = start(model="b")
    agent.greet()
    assert agent.answer({"sessionId": "s1", **model_choice("a", "a", "b")}) == [
        Identity(model="a", models=("a", "b")),
        Handshake("session/set_config_option"),
    ]
    assert agent.request["params"] == {"sessionId": "s1", "configId": "llm", "value": "b"}
    assert agent.answer({}) == [Identity(session="s1", model="b"), Ready()]


def test_a_model_that_cannot_be_chosen_is_not_silently_replaced():
    agent = start(model="b")
    agent.greet()
    [ended] = agent.answer({"sessionId": "s1"})
    assert ended == Ended("failed", "It offers no choice of model, so it cannot use b.")


def test_models_in_groups_are_listed(agent):
    groups = [{"group": "x", "options": [{"value": "a"}]}, {"options": [{"value": "b"}]}]
    option = {"id": "model", "currentValue": "b", "options": groups}
    assert agent.update("config_option_update", configOptions=[option]) == [
        Identity(model="b", models=("a", "b"))
    ]


def test_instructions_lead_only_the_first_prompt_and_cannot_be_a_command():
    agent = start(instructions="/review").begin()
    first = agent.request["params"]["prompt"][0]["text"]
    assert first == "<instructions>\n/review\n</instructions>\n\nHello"
    agent.answer({"stopReason": "end_turn"})
    agent.prompt("Again")
    assert agent.request["params"]["prompt"] == [{"type": "text", "text": "Again"}]


def test_a_run_streams_thinking_text_and_paragraphs(agent):
    assert agent.chunk("Hm", "agent_thought_chunk") == [Thinking("Hm")]
    assert agent.chunk("Looking.") == [Text("Looking.")]
    assert agent.update("tool_call", toolCallId="c", title="cognix_docs_search") == [Paragraph()]
    assert agent.chunk("Hello", "user_message_chunk") == []
    assert agent.update("agent_message_chunk", content={"type": "image", "data": ""}) == []
    assert agent.update("from_the_future") == []


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ({"stopReason": "end_turn"}, "completed"),
        (None, "completed"),
        ({"stopReason": "cancelled"}, "interrupted"),
        ({"stopReason": "max_tokens"}, "failed"),
        ({"stopReason": "max_turn_requests"}, "failed"),
        ({"stopReason": "refusal"}, "failed"),
    ],
)
def test_a_stop_reason_ends_the_run_once(agent, result, outcome):
    [ended] = agent.answer(result)
    assert (ended.outcome, bool(ended.reason)) == (outcome, outcome == "failed")
    assert agent.answer(result) == agent.chunk("Late") == []


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ({"message": "Internal error: boom"}, Ended("failed", "boom")),
        ({"message": "Internal error", "data": {"details": "boom"}}, Ended("failed", "boom")),
        ({"message": "Bad", "data": "boom"}, Ended("failed", "Bad: boom")),
        ({"message": "boom", "code": -32000}, Ended("failed", "boom")),
        ({"message": "Context limit hit"}, Ended("failed", "Context limit hit")),
        ({"message": "Login needed", "code": -32000}, Ended("logged_out", "Login needed")),
        ({"message": "invalid x-api-key"}, Ended("logged_out", "invalid x-api-key")),
        ({"message": "Too Many Requests"}, Ended("limit", "Too Many Requests")),
        ({"message": "Rate limit: retry in 2s"}, Ended("failed", "Rate limit: retry in 2s")),
        ({"message": "Disk quota exceeded"}, Ended("failed", "Disk quota exceeded")),
        ({"message": "Insufficient Balance"}, Ended("limit", "Insufficient Balance")),
        (
            {"message": "No", "data": {"type": "usage_limit", "resets_at": int(NOON.timestamp())}},
            Ended("limit", "No", NOON),
        ),
        (
            {"message": "No quota until 2031-05-01T14:00+02:00."},
            Ended("limit", "No quota until 2031-05-01T14:00+02:00.", NOON),
        ),
        (
            {"message": "No quota until 2031-05-01 14:00:00"},
            Ended("limit", "No quota until 2031-05-01 14:00:00"),
        ),
    ],
)
def test_an_error_is_a_limit_a_missing_login_or_a_failure(agent, error, expected):
    assert agent.fail(**error) == [expected]


def test_the_error_that_echoes_a_stop_is_not_a_failure(agent):
    agent.stop()
    assert agent.sent[-1]["method"] == "session/cancel"
    assert agent.fail("Aborted") == [Ended("interrupted")]
    agent.prompt()
    assert agent.fail("Aborted") == [Ended("failed", "Aborted")]


def test_a_limit_wins_over_a_stop(agent):
    agent.stop()
    assert agent.fail("Usage limit reached") == [Ended("limit", "Usage limit reached")]


def test_spending_is_the_rise_in_the_total(agent):
    assert agent.cost(0.25)[-1] == Spent(0.25)
    assert agent.cost(0.25) == agent.cost(9, "EUR") == agent.cost(float("nan")) == []
    assert agent.cost(1)[-1] == Spent(0.75)


@pytest.mark.parametrize("total", [2.5, 0.5], ids=["total goes on", "total begins again"])
def test_the_first_turn_after_a_resume_costs_only_itself(agent, total):
    identity, _ = agent.cost(2)
    resumed = start(resume=identity.session).begin()
    assert resumed.sent[1]["params"]["sessionId"] == "s1"
    assert resumed.cost(total)[-1] == Spent(0.5)


@pytest.mark.parametrize("method", ["fs/read_text_file", "fs/write_text_file", "terminal/create"])
def test_other_requests_find_no_method(agent, method):
    assert agent.say(id=agent.request["id"], method=method, params={}) == []
    assert agent.sent[-1]["error"]["code"] == -32601


def test_an_unknown_notification_gets_no_answer(agent):
    agent.say(method="_vendor/news", params={})
    assert agent.sent[-1]["method"] == "session/prompt"


KEYS = "content text toolCallId title kind status cost amount currency configOptions id options"
WORDS = ["model", "USD", "completed", "execute", "cognix_docs_search", "allow_once", "cancelled"]
keys = st.sampled_from([*KEYS.split(), "message", "data", "stopReason", "optionId", "rawInput"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)
bodies = st.dictionaries(keys, values, max_size=4)
UPDATES = ["agent_message_chunk", "tool_call", "usage_update", "config_option_update"]
moves = st.tuples(st.sampled_from([*UPDATES, "ask", "result", "error", "stop"]), bodies)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(moves, max_size=6))
def test_whatever_an_agent_sends_a_run_ends_once_and_nothing_is_always_allowed(moves):
    agent, signals = start().begin(), []
    with contextlib.suppress(BrainError):
        for move, body in [*moves, ("result", {})]:
            if move == "stop":
                agent.stop()
            elif move == "ask":
                choice = agent.ask(**body)
                assert "always" not in choice
                assert choice != "allow_once" or body["title"] == "cognix_docs_search"
            elif move in UPDATES:
                signals += agent.update(move, **body)
            else:
                signals += agent.say(id=agent.request["id"], **{move: body})
        assert sum(isinstance(signal, Ended) for signal in signals) == 1
    assert all(0 < signal.usd < float("inf") for signal in signals if isinstance(signal, Spent))
    assert json.dumps(agent.sent, allow_nan=False)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"used": 5, "size": 10}, [Occupancy(used=5, window=10)]),
        ({"used": 5, "size": 0}, [Occupancy(used=5)]),
        ({"used": "5"}, []),
        ({"used": -1, "size": 10}, []),
    ],
)
def test_a_usage_update_gives_the_occupancy(fields, expected):
    assert Agent(AcpWire(session())).begin().update("usage_update", **fields) == expected


@pytest.mark.parametrize("figure", [True, 2**63, 10**400, float("nan")], ids=lambda it: str(it)[:5])
def test_an_absurd_figure_is_neither_a_cost_nor_a_size(figure):
    agent = Agent(AcpWire(session())).begin()

    assert agent.cost(figure) + agent.update("usage_update", used=figure) == []
