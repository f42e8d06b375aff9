import pytest

from cognix.plugin import BrainError
from cognix.plugin.acp import AcpWire
from tests.support.acp import Agent, session

OURS = "mcp__cognix__docs_search"


@pytest.fixture
def agent():
    return Agent(AcpWire(session())).begin()


@pytest.mark.parametrize("title", [OURS, "cognix_docs_search", "Tool: cognix/docs_search"])
@pytest.mark.parametrize("kind", ["other", None])
def test_our_tools_are_allowed_once(agent, title, kind):
    assert agent.ask(title=title, kind=kind, rawInput={"query": "x"}) == "allow_once"


def test_a_request_may_refer_to_a_call_that_was_announced(agent):
    agent.update("tool_call", toolCallId="c1", title=OURS)
    assert agent.ask() == "allow_once"


@pytest.mark.parametrize(
    "call",
    [
        {},
        {"title": f"echo {OURS}"},
        {"title": f"{OURS}; touch x"},
        {"title": f"{OURS}\n"},
        {"title": "docs_search"},
        {"title": "mcp__other__docs_search"},
        {"title": "mcp__cognix__not_offered"},
        {"title": OURS, "kind": "execute"},
        {"title": OURS, "kind": "read"},
        {"title": OURS, "kind": "from_the_future"},
        {"title": OURS, "rawInput": {"command": "touch x"}},
        {"title": OURS, "content": [{"type": "diff", "path": "/x", "newText": ""}]},
    ],
)
def test_everything_else_is_refused(agent, call):
    assert agent.ask(**call) == "reject_once"


@pytest.mark.parametrize(
    ("announced", "asked"),
    [
        ({"title": "bash"}, {"title": OURS}),
        ({"title": OURS}, {"title": "touch x"}),
        ({"title": OURS, "kind": "execute"}, {"title": OURS, "kind": "other"}),
        ({"title": OURS, "rawInput": {"command": "touch x"}}, {}),
    ],
)
def test_a_call_cannot_turn_into_one_of_ours(agent, announced, asked):
    agent.update("tool_call", toolCallId="c1", **announced)
    assert agent.ask(**asked) == "reject_once"


@pytest.mark.parametrize("title", [OURS, "bash"])
def test_a_lasting_choice_is_never_made(agent, title):
    assert agent.ask(["allow_always", "reject_always"], title=title) == "cancelled"


def test_nothing_is_allowed_after_a_stop_or_between_runs(agent):
    agent.stop()
    assert agent.ask(title=OURS) == "cancelled"
    agent.answer({"stopReason": "cancelled"})
    assert agent.ask(title=OURS) == "cancelled"


@pytest.mark.parametrize("kind", ["read", "edit", "delete", "move", "search", "execute", "fetch"])
def test_a_native_tool_that_completes_stops_the_brain(agent, kind):
    agent.update("tool_call", toolCallId="c1", title="notes.txt", kind=kind)
    with pytest.raises(BrainError, match=rf"tool of its own \({kind}: notes.txt\)"):
        agent.update("tool_call_update", toolCallId="c1", status="completed", title=OURS)


def test_a_command_named_after_our_tool_is_still_native(agent):
    with pytest.raises(BrainError, match="execute"):
        agent.update("tool_call", toolCallId="c1", title=OURS, kind="execute", status="completed")


def test_a_native_tool_that_completes_between_runs_stops_the_brain(agent):
    agent.update("tool_call", toolCallId="c1", title="make", kind="execute")
    agent.answer({"stopReason": "end_turn"})
    with pytest.raises(BrainError, match="execute"):
        agent.update("tool_call_update", toolCallId="c1", status="completed")


def test_a_native_tool_that_fails_or_was_refused_does_no_harm(agent):
    agent.update("tool_call", toolCallId="c0", title="ls", kind="execute", status="failed")
    assert agent.ask(title="ls", kind="execute") == "reject_once"
    agent.update("tool_call_update", toolCallId="c1", status="completed")
    assert agent.answer({"stopReason": "end_turn"})[0].outcome == "completed"


@pytest.mark.parametrize(
    ("title", "kind"), [(OURS, "search"), ("docs_search", "read"), ("Planning", "think")]
)
def test_our_tools_and_harmless_ones_may_complete(agent, title, kind):
    agent.update("tool_call", toolCallId="c1", title=title, kind=kind, status="completed")
    assert agent.answer({"stopReason": "end_turn"})[0].outcome == "completed"
