import pytest

from cognix.plugin import BrainError, Edit, Ready
from cognix_plugins.brains.claude.agent import ClaudeAgentWire

INIT = {"type": "system", "subtype": "init", "permissionMode": "default", "tools": ["Bash"]}


@pytest.fixture
def wire():
    wire = ClaudeAgentWire()
    list(wire.open())
    response = {"subtype": "success", "request_id": "initialize"}
    assert Ready() in wire.receive({"type": "control_response", "response": response})
    list(wire.prompt("Go"))
    return wire


def ask(wire, tool, **arguments):
    call = {"subtype": "can_use_tool", "tool_name": tool, "input": arguments, "tool_use_id": "t1"}
    [signal] = wire.receive({"type": "control_request", "request_id": "r1", "request": call})
    return signal


def block(wire, role, **fields):
    return list(wire.receive({"type": role, "message": {"content": [fields]}}))


def test_an_allowed_call_runs_as_shown_and_grants_nothing_more(wire):
    request = ask(wire, "Write", file_path="a.py", content="new")
    [answer] = wire.permit(request.id, True)
    assert request.edits == (Edit("a.py", "", "new"),)
    decision = answer.frame["response"]["response"]
    assert decision == {"behavior": "allow", "updatedInput": request.arguments}
    assert not list(wire.permit(request.id, True))


def test_a_command_is_plain_only_if_nothing_else_is_asked(wire):
    assert ask(wire, "Bash", command="make", description="Build").command == "make"
    assert ask(wire, "Bash", command="make", run_in_background=True).command is None


def test_a_request_after_a_stop_is_refused(wire):
    list(wire.interrupt())
    assert ask(wire, "Bash", command="make").frame["response"]["subtype"] == "error"


def test_an_agent_that_acts_without_asking_is_stopped(wire):
    block(wire, "assistant", type="tool_use", id="t1", name="Bash", input={"command": "make"})
    with pytest.raises(BrainError, match="did not ask before this step: Bash make"):
        block(wire, "user", type="tool_result", tool_use_id="t1", content="Built")


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"permissionMode": "acceptEdits"}, "acceptEdits"), ({"tools": ["Agent"]}, "give it: Agent")],
)
def test_an_agent_that_is_not_as_it_was_started_is_stopped(wire, change, reason):
    assert not list(wire.receive(INIT))
    with pytest.raises(BrainError, match=reason):
        list(wire.receive(INIT | change))


def test_a_version_that_cannot_say_when_it_took_up_words_is_sent_none(wire):
    assert not [*wire.steer("quince"), *wire.receive(INIT)]
    assert not wire.steers
