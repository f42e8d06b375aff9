from datetime import UTC, datetime

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cognix.plugin import (
    BrainError,
    Ended,
    Handshake,
    Identity,
    Paragraph,
    Ready,
    Retrying,
    Send,
    Spent,
    Text,
    Thinking,
)
from cognix_plugins.brains.claude.wire import ClaudeWire

RESETS_AT = datetime(2033, 1, 1, tzinfo=UTC)
SERVER = {"name": "cognix", "status": "connected", "tools": [{"name": "docs_search"}]}
INIT = {
    "type": "system",
    "subtype": "init",
    "session_id": "s1",
    "model": "sonnet",
    "tools": ["mcp__cognix__docs_search"],
    "mcp_servers": [SERVER],
}
DONE = {"type": "result", "subtype": "success", "is_error": False}
ABORTED = {
    "type": "result",
    "subtype": "error_during_execution",
    "is_error": True,
    "terminal_reason": "aborted_streaming",
    "errors": ["[ede_diagnostic] result_type=user"],
}
START = {"type": "stream_event", "event": {"type": "message_start"}}
CUT = {
    "type": "stream_event",
    "event": {"type": "message_stop"},
    "abandoned_blocks": {"from_block_index": 0},
}


def response(step, **body):
    reply = {"subtype": "success", "request_id": step, "response": body}
    return {"type": "control_response", "response": reply}


def piece(text, kind="text"):
    delta = {"type": f"{kind}_delta", kind: text}
    return {"type": "stream_event", "event": {"type": "content_block_delta", "delta": delta}}


def whole(text, kind="text", **fields):
    return {"type": "assistant", "message": {"content": [{"type": kind, kind: text}]}, **fields}


def failure(text, error, status=None, **fields):
    result = DONE | {"is_error": True, "result": text, "api_error_status": status}
    return [whole(text, error=error, **fields), result]


def rejected(**info):
    return {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", **info}}


def retry(attempt, status, error="unknown"):
    fields = {"attempt": attempt, "max_retries": 10, "error_status": status, "error": error}
    return {"type": "system", "subtype": "api_retry", **fields}


def feed(wire, *frames):
    return [signal for frame in frames for signal in wire.receive(frame)]


def requests(signals):
    return [each.frame["request"]["subtype"] for each in signals if isinstance(each, Send)]


def connecting():
    wire = ClaudeWire(["docs_search"])
    list(wire.open())
    feed(wire, response("initialize"), response("mcp_reconnect"))
    return wire


def running():
    wire = connecting()
    feed(wire, response("mcp_status", mcpServers=[SERVER]))
    list(wire.prompt("hello"))
    return wire


@pytest.fixture
def wire():
    return running()


def test_ready_comes_only_once_our_tools_are_connected():
    wire = ClaudeWire(["docs_search"])
    signals = list(wire.open())
    signals += feed(wire, response("initialize", models=[{"value": "opus"}]))
    signals += feed(wire, response("another"), response("mcp_reconnect"))
    steps = ["initialize", "mcp_reconnect", "mcp_status"]
    assert [s.step for s in signals if isinstance(s, Handshake)] == steps
    assert requests(signals) == [*steps[:2], "get_context_usage", steps[2]]
    assert Identity(models=("opus",)) in signals
    assert Ready() not in signals
    assert feed(wire, response("mcp_status", mcpServers=[SERVER])) == [Ready()]


@pytest.mark.parametrize(
    ("servers", "reason"),
    [
        ([], "not connected"),
        ([SERVER | {"status": "failed"}], "not connected"),
        ([SERVER | {"tools": []}], "did not load .* docs_search"),
        ([SERVER, {"name": "mail"}], "did not give it: mail"),
    ],
)
def test_the_opening_fails_without_exactly_our_server(servers, reason):
    with pytest.raises(BrainError, match=reason):
        feed(connecting(), response("mcp_status", mcpServers=servers))


def test_a_refused_step_of_the_opening_gives_its_reason():
    refusal = {"subtype": "error", "request_id": "mcp_status", "error": "HTTP 401"}
    with pytest.raises(BrainError, match="HTTP 401"):
        feed(connecting(), {"type": "control_response", "response": refusal})


def test_a_stale_session_fails_before_ready():
    with pytest.raises(BrainError, match="No conversation found"):
        feed(connecting(), ABORTED | {"errors": ["No conversation found with session ID: s1"]})


def test_init_names_the_session_and_the_model(wire):
    assert feed(wire, INIT) == [Identity(session="s1", model="sonnet")]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"tools": ["Read", *INIT["tools"], "FutureTool"]}, "did not give it: Read, FutureTool"),
        ({"tools": ["mcp__cognix2__send"]}, "mcp__cognix2__send"),
        ({"tools": None}, "cannot be checked"),
        ({"tools": []}, "did not load"),
        ({"mcp_servers": []}, "not connected"),
        ({"mcp_servers": [SERVER, {"name": "cognix__mail"}]}, "cognix__mail"),
    ],
)
def test_a_broken_lock_stops_the_brain(wire, change, reason):
    with pytest.raises(BrainError, match=reason):
        feed(wire, INIT | change)


def test_streamed_blocks_are_shown_live_and_once(wire):
    assert feed(wire, START, piece("Hm", "thinking")) == [Thinking("Hm")]
    assert feed(wire, whole("Hm", "thinking"), piece("Open ")) == [Text("Open ")]
    assert feed(wire, piece("it."), whole("Open it.")) == [Text("it.")]
    assert feed(wire, DONE | {"result": "Open it."}) == [Ended("completed")]


@pytest.mark.parametrize("block", [[piece("A"), whole("A")], [whole("A")]], ids=["live", "whole"])
def test_blocks_are_paragraphs_even_when_they_say_the_same(wire, block):
    assert feed(wire, START, *block, START, *block) == [Text("A"), Paragraph(), Text("A")]


@pytest.mark.parametrize(
    ("again", "shown"),
    [
        ([START, piece("Op"), piece("en it."), whole("Open it.")], [Text("it.")]),
        ([whole("Open it.")], [Text("it.")]),
        ([START, piece("Op"), piece("t out.")], [Paragraph(), Text("Opt out.")]),
        (
            [START, piece("Hm", "thinking"), piece("Open it.")],
            [Thinking("Hm"), Paragraph(), Text("Open it.")],
        ),
    ],
    ids=["same", "not streamed", "different", "after more thinking"],
)
def test_a_block_written_again_after_a_cut_is_neither_doubled_nor_spliced(wire, again, shown):
    signals = feed(wire, START, piece("Open "), CUT, *again)
    assert signals == [Text("Open "), Retrying("The reply was cut off"), *shown]


@pytest.mark.parametrize(
    ("status", "error", "reason"),
    [
        (None, "unknown", "The provider cannot be reached"),
        (500, "server_error", "The provider answered with status 500"),
        (429, "rate_limit", "The provider is limiting requests"),
    ],
)
def test_retries_are_put_in_plain_words(wire, status, error, reason):
    assert feed(wire, retry(2, status, error)) == [Retrying(reason, 2, 10)]


def test_each_run_costs_its_share_of_the_total(wire):
    assert feed(wire, DONE | {"total_cost_usd": 0.5})[0] == Spent(0.5)
    list(wire.prompt("more"))
    assert feed(wire, DONE | {"total_cost_usd": 0.75})[0] == Spent(0.25)


def test_a_resumed_session_is_not_charged_for_its_past(wire):
    since = {"sonnet": {"costUSD": 0.25}, "haiku": {"costUSD": 0.5}}
    result = DONE | {"total_cost_usd": 9, "model_usage_since_last_result": since}
    assert feed(wire, result)[0] == Spent(0.75)


def test_the_echo_of_a_stop_is_not_a_failure(wire):
    assert requests(wire.interrupt()) == ["interrupt"]
    assert feed(wire, ABORTED) == [Ended("interrupted")]


def test_a_stop_that_came_before_the_run_began_is_sent_again(wire):
    list(wire.interrupt())
    assert requests(feed(wire, INIT)) == ["interrupt"]


def test_a_late_stop_touches_neither_the_finished_run_nor_the_next(wire):
    list(wire.interrupt())
    assert feed(wire, DONE) == [Ended("completed")]
    assert list(wire.interrupt()) == []
    list(wire.prompt("more"))
    assert requests(feed(wire, response("interrupt-1"), INIT)) == []
    assert feed(wire, *failure("Broken", "unknown")) == [Ended("failed", "Broken")]


@pytest.mark.parametrize(
    ("text", "error", "status", "outcome"),
    [
        ("Not logged in", "authentication_failed", None, "logged_out"),
        ("Credit balance is too low", "billing_error", 400, "limit"),
        ("API Error: 402 Insufficient Balance", "unknown", 402, "limit"),
        ("Request rejected (429) · Usage limit reached", "rate_limit", 429, "limit"),
        ("Temporarily limiting requests (not your usage limit)", "rate_limit", 429, "failed"),
        ("Prompt is too long", "invalid_request", 400, "failed"),
    ],
)
def test_an_error_is_an_outcome_and_never_the_answer(wire, text, error, status, outcome):
    assert feed(wire, rejected(), *failure(text, error, status)) == [Ended(outcome, text)]


@pytest.mark.parametrize(
    ("stamp", "resets_at"), [(RESETS_AT.timestamp(), RESETS_AT), (1e30, None), ("soon", None)]
)
def test_a_usage_limit_wins_over_a_stop(wire, stamp, resets_at):
    list(wire.interrupt())
    assert feed(wire, rejected(resetsAt=stamp), ABORTED) == [Ended("limit", "", resets_at)]


def test_a_limit_covered_by_extra_usage_is_no_limit(wire):
    list(wire.interrupt())
    assert feed(wire, rejected(resetsAt=1, isUsingOverage=True), ABORTED) == [Ended("interrupted")]


def test_a_login_refused_twice_ends_the_retries(wire):
    assert requests(feed(wire, retry(1, 401))) == []
    assert requests(feed(wire, retry(2, 401))) == ["interrupt"]
    assert feed(wire, ABORTED) == [Ended("logged_out", "The provider refused the login.")]


def test_a_single_401_among_other_errors_is_left_to_the_cli(wire):
    assert requests(feed(wire, retry(1, 500), retry(2, 401))) == []


def test_a_spent_budget_fails_in_plain_words(wire):
    [ended] = feed(wire, {"type": "result", "subtype": "error_max_budget_usd", "is_error": True})
    assert ended.outcome == "failed"
    assert "spending cap" in ended.reason


@pytest.mark.parametrize("subtype", ["can_use_tool", "hook_callback", "new"])
def test_every_request_from_the_cli_is_refused(wire, subtype):
    [sent] = feed(
        wire, {"type": "control_request", "request_id": 7, "request": {"subtype": subtype}}
    )
    assert sent.frame["response"].items() >= {"subtype": "error", "request_id": 7}.items()


def test_unknown_frames_are_ignored(wire):
    assert feed(wire, {}, {"type": "new"}, {"type": "system", "subtype": "new"}) == []


KNOWN = [
    *(INIT, DONE, ABORTED, START, CUT, piece("a"), whole("b"), retry(2, 401)),
    *(rejected(resetsAt=1), response("mcp_status", mcpServers=[SERVER])),
    *failure("No", "rate_limit", 429),
    DONE | {"total_cost_usd": 1, "model_usage_since_last_result": {}},
]
KEYS = st.sampled_from(sorted({key for frame in KNOWN for key in frame} | {"content", "delta"}))
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=3,
)
FRAMES = st.builds(dict.__or__, st.sampled_from(KNOWN), st.dictionaries(KEYS, JUNK, max_size=2))


@seed(2)
@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(FRAMES | st.sampled_from(["prompt", "interrupt"]), max_size=15))
def test_each_prompt_ends_exactly_once_whatever_the_frames(steps):
    wire, open_runs = running(), 1
    for step in [*steps, DONE]:
        if step == "interrupt":
            signals = list(wire.interrupt())
        elif step == "prompt":
            signals, open_runs = [] if open_runs else list(wire.prompt("more")), 1
        else:
            try:
                signals = feed(wire, step)
            except BrainError:
                return
        open_runs -= sum(isinstance(signal, Ended) for signal in signals)
        assert open_runs >= 0
    assert open_runs == 0


@pytest.mark.parametrize("figure", [True, 10**400, float("inf")], ids=lambda it: str(it)[:5])
def test_an_absurd_total_spoils_no_later_cost(figure):
    wire, costs = ClaudeWire([]), []
    for total in 1, figure, 1.5:
        list(wire.prompt("Hi"))
        costs += [
            it.usd for it in feed(wire, DONE | {"total_cost_usd": total}) if type(it) is Spent
        ]

    assert costs == [1, 0.5]
