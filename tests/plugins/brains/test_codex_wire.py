"""What Codex's wire adds to ACP, on frames shaped like those of the real adapters."""

from datetime import datetime, timedelta

import pytest

from cognix.plugin import BrainError, Ended, Paragraph, Retrying, Text
from cognix_plugins.brains.codex.wire import CodexWire
from tests.support.acp import CAPABLE, Agent, session

ZED, SUCCESSOR = "codex-acp", "@agentclientprotocol/codex-acp"


def running(name):
    agent = Agent(CodexWire(session()))
    agent.answer({"protocolVersion": 1, "agentCapabilities": CAPABLE, "agentInfo": {"name": name}})
    agent.answer({"sessionId": "s1"})
    agent.prompt()
    return agent


def status(agent, **codex):
    return agent.update("session_info_update", _meta={"codex": codex})


def test_a_session_brings_no_server_that_would_replace_the_approved_one():
    assert running(ZED).sent[1]["params"]["mcpServers"] == []


@pytest.mark.parametrize(("name", "named"), [(ZED, False), (SUCCESSOR, True)])
def test_only_the_successors_session_is_given_a_title(name, named):
    assert ("session/set_title" in [frame["method"] for frame in running(name).sent]) == named


def test_a_chunk_with_no_id_is_an_answer_from_zed_but_a_notice_from_the_successor():
    assert running(ZED).chunk("Hi") == [Text("Hi")]
    agent = running(SUCCESSOR)
    assert agent.chunk("Warning: old") + agent.chunk("Hi", messageId="m") == [Text("Hi")]
    assert agent.answer({"stopReason": "end_turn"}) == [Ended("completed")]


def test_an_error_that_the_successor_ends_as_a_success_fails_that_run_only():
    agent = running(SUCCESSOR)
    status(agent, threadStatus={"type": "systemError"})
    agent.chunk("No such model\n\n")
    assert agent.answer({"stopReason": "end_turn"}) == [Ended("failed", "No such model")]
    agent.prompt()
    assert agent.answer({"stopReason": "end_turn"}) == [Ended("completed")]


def test_retries_are_reported_by_both():
    line = 'ERROR x: Handled error during turn: Reconnecting... 2/5 Some(Lost) Some("Busy")\n'
    error = {"message": "Reconnecting... 2/5", "additionalDetails": "Busy", "willRetry": True}
    expected = [Paragraph(), Retrying("Busy", 2, 5)]
    assert list(running(ZED).wire.overhear(line)) == expected
    assert status(running(SUCCESSOR), error=error) == expected


@pytest.mark.parametrize(
    ("when", "day"),
    [("May 1st, 2031 3:05 PM", {"year": 2031, "month": 5, "day": 1}), ("3:05 PM", {})],
)
def test_a_usage_limit_resets_once_the_local_minute_that_it_names_is_over(when, day):
    data = {"message": f"You've hit your usage limit. Try again at {when}."}
    [ended] = running(ZED).fail("Internal error", data=data)
    named = datetime.now().replace(hour=15, minute=5, second=0, microsecond=0, **day).astimezone()
    assert (ended.outcome, ended.resets_at) == ("limit", named + timedelta(minutes=1))


def test_a_provider_whose_key_is_not_set_counts_as_logged_out():
    data = {"message": "Missing environment variable: `ACME_KEY`."}
    [ended] = running(ZED).fail("Internal error", data=data)
    assert ended.outcome == "logged_out"


def execute(agent, **fields):
    agent.update("tool_call", toolCallId="c", kind="execute", title="cognix: docs_search", **fields)
    return agent.update("tool_call_update", toolCallId="c", status="completed")


def test_an_mcp_call_of_ours_is_not_taken_for_a_command():
    marks = {"rawInput": {"server": "cognix"}, "_meta": {"is_mcp_tool_call": True}}
    assert execute(running(SUCCESSOR), **marks) == []


@pytest.mark.parametrize(
    "marks",
    [
        {"rawInput": {"server": "cognix"}},
        {"rawInput": {"server": "other"}, "_meta": {"is_mcp_tool_call": True}},
    ],
)
def test_a_command_or_another_servers_tool_ends_the_run_whatever_its_title(marks):
    with pytest.raises(BrainError, match="tool of its own"):
        execute(running(SUCCESSOR), **marks)


def test_an_edit_in_the_mode_named_read_only_ends_the_run():
    agent = running(SUCCESSOR)
    agent.update("current_mode_update", currentModeId="read-only")
    with pytest.raises(BrainError, match="edit"):
        agent.update("tool_call", toolCallId="c", kind="edit", title="Edit a", status="completed")
