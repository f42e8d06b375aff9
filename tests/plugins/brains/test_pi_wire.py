import pytest

from cognix.plugin import (
    BrainError,
    Ended,
    Identity,
    Paragraph,
    Ready,
    Retrying,
    Send,
    Spent,
    Text,
    Thinking,
)
from cognix_plugins.brains.pi.wire import PiWire

START = {"type": "agent_start"}
COMPACTED = {"type": "compaction_end", "willRetry": False}
COMPACTED_TO_RETRY = {"type": "compaction_end", "willRetry": True}
RETRIES_OVER = {"type": "auto_retry_end", "success": False}
ABORT = Send({"type": "abort"})
MODEL = {"provider": "local", "id": "org/small"}


def end(stop="stop", error=""):
    message = {"role": "assistant", "stopReason": stop, "errorMessage": error}
    return {"type": "agent_end", "messages": [{"role": "user"}, message]}


def retry(error):
    return {"type": "auto_retry_start", "attempt": 1, "maxAttempts": 3, "errorMessage": error}


def update(kind, **fields):
    return {"type": "message_update", "assistantMessageEvent": {"type": kind, **fields}}


def answer(request, **data):
    sent = request.frame
    return {"type": "response", "id": sent["id"], "success": True, "data": data}


def play(wire, *frames, **state):
    """Pi says all of `frames`, and only then answers the requests for its state."""
    signals = [signal for frame in frames for signal in wire.receive(frame)]
    checks = [s for s in signals if isinstance(s, Send) and s.frame["type"] == "get_state"]
    late = [signal for check in checks for signal in wire.receive(answer(check, **state))]
    return [signal for signal in signals if signal not in checks] + late


def opening(wire):
    *_, request = wire.open()
    models, _, request = wire.receive(answer(request, models=[MODEL]))
    return [models, *wire.receive(answer(request, sessionId="s1", model=MODEL))]


@pytest.fixture
def wire():
    wire = PiWire(["docs_search"])
    assert wire.prompt("Hi") == [Send({"type": "prompt", "message": "Hi"})]
    return wire


@pytest.mark.parametrize("resume", [None, "s1"])
def test_the_opening_names_the_models_and_the_session(resume):
    assert opening(PiWire([], resume=resume)) == [
        Identity(models=("local/org/small",)),
        Identity(session="s1", model="local/org/small"),
        Ready(),
    ]


def test_a_lost_conversation_is_not_taken_for_a_resumed_one():
    with pytest.raises(BrainError, match="no longer has"):
        opening(PiWire([], resume="gone"))


def test_an_answer_has_thinking_text_and_cost(wire):
    priced = {"role": "assistant", "usage": {"cost": {"total": 0.25}}}
    assert play(
        wire,
        START,
        update("thinking_delta", delta="Hm"),
        update("text_start"),
        update("text_delta", delta="Yes"),
        update("toolcall_delta", delta="{"),
        {"type": "something_new"},
        {"type": "message_end", "message": priced},
        end(),
    ) == [Thinking("Hm"), Paragraph(), Text("Yes"), Spent(0.25), Ended("completed")]


@pytest.mark.parametrize(
    ("frame", "outcome"),
    [
        (end("error", "401 status code (no body)"), "logged_out"),
        (end("error", 'Authentication failed for "anthropic".'), "logged_out"),
        (end("error", "You have hit your ChatGPT usage limit (plus plan)."), "limit"),
        (end("error", "400 Message 401 is malformed"), "failed"),
        (end("length"), "failed"),
        (end("aborted"), "interrupted"),
        ({"type": "agent_end", "messages": None}, "failed"),
    ],
)
def test_the_last_message_decides_the_outcome(wire, frame, outcome):
    assert [ended.outcome for ended in play(wire, START, frame)] == [outcome]


def test_a_prompt_refused_for_want_of_a_key_is_logged_out(wire):
    error = "No API key found for openai.\n\nUse /login"
    refusal = {"type": "response", "command": "prompt", "success": False, "error": error}
    assert play(wire, refusal) == [Ended("logged_out", "No API key found for openai.")]


def test_a_run_lasts_through_a_retry(wire):
    assert play(wire, START, end("error", "503"), retry("503")) == [Retrying("503", 1, 3)]
    assert play(wire, START, end()) == [Ended("completed")]


def test_a_run_ends_once_when_the_retries_run_out(wire):
    assert play(wire, START, end("error", "503"), RETRIES_OVER) == [Ended("failed", "503")]


def test_a_state_from_before_the_next_try_does_not_end_the_run(wire):
    assert play(wire, end("error", "503"), retry("503"), START) == [Retrying("503", 1, 3)]


def test_a_usage_limit_is_not_waited_out(wire):
    error = "429 Weekly usage limit reached"
    assert play(wire, START, end("error", error), retry(error)) == [ABORT]
    assert play(wire, RETRIES_OVER) == [Ended("limit", error)]


def test_a_run_lasts_through_compaction_and_the_try_after_it(wire):
    assert play(wire, START, end("error", "too long"), isCompacting=True) == []
    assert play(wire, COMPACTED_TO_RETRY) == []
    assert play(wire, START, end()) == [Ended("completed")]


@pytest.mark.parametrize("compacted", [COMPACTED, COMPACTED_TO_RETRY])
def test_compaction_after_an_answer_ends_the_run(wire, compacted):
    assert play(wire, START, end(), isCompacting=True) == []
    assert play(wire, compacted) == [Ended("completed")]


def test_compaction_before_the_answer_does_not_end_the_run(wire):
    assert play(wire, COMPACTED) == []


def test_a_later_version_ends_when_it_has_settled(wire):
    assert play(wire, START, end(), isStreaming=True) == []
    assert play(wire, {"type": "agent_settled"}) == [Ended("completed")]
    assert play(wire, {"type": "agent_settled"}) == []


def test_a_stop_between_two_tries_also_stops_the_second(wire):
    play(wire, START, end("error", "too long"), COMPACTED_TO_RETRY)
    assert list(wire.interrupt()) == [ABORT]
    assert play(wire, START, end("error", "This operation was aborted")) == [
        ABORT,
        Ended("interrupted"),
    ]


@pytest.mark.parametrize("method", ["select", "confirm", "input", "editor", "notify"])
def test_dialogs_are_refused_and_notices_need_no_answer(wire, method):
    refusal = Send({"type": "extension_ui_response", "id": "d1", "cancelled": True})
    signals = play(wire, {"type": "extension_ui_request", "id": "d1", "method": method})
    assert signals == ([] if method == "notify" else [refusal])


def test_a_native_tool_that_really_ran_stops_the_brain(wire):
    def ran(tool, failed):
        return play(wire, {"type": "tool_execution_end", "toolName": tool, "isError": failed})

    assert ran("docs_search", False) == ran("bash", True) == []
    with pytest.raises(BrainError, match="`bash`"):
        ran("bash", False)
