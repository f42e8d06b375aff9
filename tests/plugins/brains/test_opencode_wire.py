import json

import pytest

from cognix.plugin import BrainError, Ended, Paragraph, Retrying, Text
from cognix_plugins.brains.opencode.wire import OpenCodeWire
from tests.support.acp import Agent, model_choice, session

STEP = "level=INFO message=process session.id=s1 messageID=m1"
TRY = "level=INFO message=stream providerID=p small=false agent=cognix mode=primary"


def error(message):
    return f'level=ERROR message="stream error" error.error={json.dumps(f"AI_Error: {message}")}'


def log(agent, *entries):
    lines = (f"timestamp=2031-05-01T12:00:00.000Z {entry}" for entry in entries)
    return [signal for line in lines for signal in agent.take(agent.wire.overhear(line))]


@pytest.fixture
def agent():
    return Agent(OpenCodeWire(session())).begin()


def test_the_prompt_does_not_repeat_the_instructions(agent):
    assert agent.request["params"]["prompt"] == [{"type": "text", "text": "Hello"}]


def test_a_second_try_at_one_step_is_a_retry(agent):
    assert log(agent, STEP, TRY, STEP, TRY, error('a "b" message=c')) == []
    assert log(agent, TRY) == [Paragraph(), Retrying('a "b" message=c', 1, 5)]
    assert log(agent, TRY) == [Paragraph(), Retrying("The connection was lost.", 2, 5)]


def test_a_rate_limit_is_shown_before_the_wait(agent):
    assert log(agent, STEP, TRY, error("Rate limit hit")) == [Retrying("Rate limit hit", 1, 5)]


def test_a_usage_limit_cancels_the_wait_and_only_that_run_ends_as_a_limit(agent):
    assert log(agent, STEP, TRY, error("Usage limit reached")) == []
    assert agent.sent[-1]["method"] == "session/cancel"
    assert agent.answer({"stopReason": "end_turn"}) == [Ended("limit", "Usage limit reached")]
    assert log(agent, error("Usage limit reached")) == []
    agent.prompt()
    agent.stop()
    assert agent.answer({"stopReason": "cancelled"}) == [Ended("interrupted")]


def test_its_summary_of_a_long_session_is_not_part_of_the_answer(agent):
    log(agent, STEP, TRY.replace("cognix", "compaction"), STEP.replace("m1", "m2"), TRY)
    assert agent.chunk("Summary", messageId="m1") == []
    assert agent.chunk("Answer", messageId="m2") == [Text("Answer")]


def test_it_does_not_go_on_without_our_tools(agent):
    with pytest.raises(BrainError, match="could not connect"):
        log(agent, 'level=WARN message="server unavailable" key=cognix type=remote status=failed')


@pytest.mark.parametrize(
    ("model", "offered", "provider"),
    [("mine/a", ["opencode/free"], "mine"), (None, [], "any provider")],
)
def test_a_missing_provider_is_a_missing_login(model, offered, provider):
    agent = Agent(OpenCodeWire(session(model=model)))
    agent.greet()
    assert agent.answer({"sessionId": "s1", **model_choice("opencode/free", *offered)}) == [
        Ended("logged_out", f"It is not signed in to {provider}.")
    ]
