import json

import pytest

from cognix.plugin import BrainError, Ended, Identity, Paragraph, Ready, Retrying, Text
from cognix_plugins.brains.hermes.wire import HermesWire
from tests.support.acp import Agent, session

LOCKED = {"protocolVersion": 1, "_meta": {"cognix": "locked"}}


def report(agent, message, retries=0, retryable=True):
    error = {"error_message": message, "retryable": retryable, "retry_count": retries}
    return agent.take(agent.wire.overhear(f"cognix: {json.dumps(error | {'max_retries': 3})}"))


@pytest.fixture
def agent():
    agent = Agent(HermesWire(session()))
    agent.answer(LOCKED)
    agent.answer({"sessionId": "s1"})
    agent.prompt()
    return agent


def test_no_session_is_opened_unless_our_plugin_answered():
    agent = Agent(HermesWire(session()))
    with pytest.raises(BrainError, match=r"did not load the plugin.*: No module named 'acp'\. For"):
        agent.take(agent.wire.overhear("Failed to load plugin 'cognix': No module named 'acp'"))
    with pytest.raises(BrainError, match=r"did not load the plugin.*pipx install"):
        agent.greet()
    assert [frame["method"] for frame in agent.sent] == ["initialize"]


def test_models_go_by_the_names_that_the_provider_knows():
    agent = Agent(HermesWire(session(model="b:8b")))
    agent.answer(LOCKED)
    choices = [{"modelId": f"custom:{name}", "name": name} for name in ("a", "b:8b")]
    models = {"currentModelId": "custom:b:8b", "availableModels": choices}
    signals = agent.answer({"sessionId": "s1", "models": models})
    assert (signals[0], signals[-1]) == (Identity(model="b:8b", models=("a", "b:8b")), Ready())


def test_an_error_is_a_retry_only_if_another_try_follows(agent):
    assert report(agent, "Busy", retries=1) == [Paragraph(), Retrying("Busy", 2, 2)]
    assert report(agent, "Busy", retries=2) == []
    assert report(agent, "Bad request", retryable=False) == []
    assert agent.take(agent.wire.overhear("cognix: {cut sho")) == []


def test_a_usage_limit_is_not_waited_out_nor_held_against_the_next_run(agent):
    report(agent, "Weekly usage limit reached")
    assert agent.sent[-1]["method"] == "session/cancel"
    assert agent.answer({"stopReason": "cancelled"}) == [
        Ended("limit", "Weekly usage limit reached")
    ]
    agent.prompt()
    agent.stop()
    assert agent.answer({"stopReason": "cancelled"}) == [Ended("interrupted")]


def test_only_the_blank_line_after_a_call_is_dropped(agent):
    assert agent.update("tool_call", toolCallId="c1") == [Paragraph()]
    assert agent.chunk("\n\nOne") + agent.chunk("\n\nTwo") == [Text("One"), Text("\n\nTwo")]
