import pytest

from cognix.plugin import BrainError, Edit, Ended, Paragraph, Permission, Steered, Work
from cognix.plugin.acp import AcpWire
from cognix_plugins.brains.acp import AgentWire, SteeringWire, session_for
from cognix_plugins.brains.codex import agent as codex
from cognix_plugins.brains.opencode import agent as opencode
from cognix_plugins.brains.opencode.agent import _OpenCodeStep
from tests.support.acp import Agent, job

RUN = {"title": "make", "kind": "execute", "rawInput": {"command": "make"}}
DIFF = {"type": "diff", "path": "a.py", "oldText": "old", "newText": "new"}


@pytest.fixture
def agent(tmp_path):
    return Agent(AgentWire(AcpWire(session_for(job(tmp_path))))).begin()


def asked(agent, **call):
    [request] = [it for it in agent.request_permission(**call) if isinstance(it, Permission)]
    return request


def test_it_gets_no_server_and_no_instructions(agent):
    _, opening, prompt = (frame["params"] for frame in agent.sent)
    assert opening["mcpServers"] == []
    assert prompt["prompt"] == [{"type": "text", "text": "Hello"}]


@pytest.mark.parametrize(("allowed", "choice"), [(True, "allow_once"), (False, "reject_once")])
def test_a_request_waits_and_is_answered_once_for_that_call(agent, allowed, choice):
    before = len(agent.sent)
    request = asked(agent, **RUN)
    assert (request.command, len(agent.sent)) == ("make", before)
    for _ in range(2):
        agent.take(agent.wire.permit(request.id, allowed))
    assert (agent.choice, len(agent.sent)) == (choice, before + 1)


def test_always_is_not_chosen_even_if_it_is_the_only_way_to_allow(agent):
    request = asked(agent, choices=["allow_always"], **RUN)
    agent.take(agent.wire.permit(request.id, True))
    assert agent.choice == "cancelled"


def test_a_stop_withdraws_the_open_request_and_refuses_later_ones(agent):
    request = asked(agent, **RUN)
    agent.stop()
    assert agent.choice == "cancelled"
    assert not list(agent.wire.permit(request.id, True))
    assert agent.request_permission(**RUN) == []
    assert agent.answer({"stopReason": "cancelled"}) == [Ended("interrupted")]


def test_an_edit_keeps_its_diff_when_the_result_replaces_it(agent):
    agent.update("tool_call", toolCallId="c1", title="Edit", kind="edit", content=[DIFF])
    request = asked(agent)
    agent.take(agent.wire.permit(request.id, True))
    content = [{"type": "content", "content": {"type": "text", "text": "Saved"}}]
    [step] = agent.update("tool_call_update", toolCallId="c1", status="completed", content=content)
    edits = (Edit("a.py", "old", "new"),)
    assert (request.edits, request.command) == (edits, None)
    assert step == Work(
        id="c1", label="Edit", kind="edit", state="done", output="Saved", edits=edits
    )


def test_a_denied_step_stays_refused_and_an_agent_that_stops_at_it_is_told_to_go_on(agent):
    agent.take(agent.wire.permit(asked(agent, **RUN).id, False))
    [step] = agent.update("tool_call_update", toolCallId="c1", status="failed")
    assert step.state == "refused"
    assert agent.answer({"stopReason": "cancelled"}) == [Paragraph()]
    assert "denied" in agent.request["params"]["prompt"][0]["text"]
    assert agent.answer({"stopReason": "cancelled"}) == [Ended("interrupted")]


def test_the_steps_that_a_denial_cuts_off_still_end(agent):
    for key, allowed in ("slow", True), ("bad", False):
        agent.take(agent.wire.permit(asked(agent, toolCallId=key, **RUN).id, allowed))
    asked(agent, toolCallId="waiting", **RUN)
    dropped, cut_off, _ = agent.answer({"stopReason": "cancelled"})
    assert (dropped.id, dropped.state) == ("waiting", "refused")
    assert (cut_off.id, cut_off.state) == ("slow", "failed")
    assert "may have run in part" in cut_off.output


def test_a_stop_after_a_denial_is_a_stop(agent):
    agent.take(agent.wire.permit(asked(agent, **RUN).id, False))
    agent.stop()
    assert agent.answer({"stopReason": "cancelled"}) == [Ended("interrupted")]


@pytest.mark.parametrize("kind", ["edit", "delete", "move", "execute", "fetch"])
def test_an_agent_that_acts_without_asking_is_stopped(agent, kind):
    with pytest.raises(BrainError, match="did not ask before this step: Oops"):
        agent.update("tool_call", toolCallId="c1", title="Oops", kind=kind, status="completed")


@pytest.mark.parametrize(
    ("given", "shown", "plain"),
    [
        ({"command": "make"}, "make", True),
        ({"command": ["/bin/bash", "-lc", "make"], "call_id": "c1"}, "make", True),
        ({"command": ["./bash", "-lc", "make"]}, "./bash -lc make", True),
        ({"command": "make", "cwd": "/elsewhere"}, "make", False),
        ({"command": "make", "additionalPermissions": {"network": True}}, "make", False),
    ],
)
def test_codex_names_a_plain_command_only_if_that_is_all(tmp_path, given, shown, plain):
    agent = Agent(codex.start(job(tmp_path)).wire).begin()
    request = asked(agent, kind="execute", rawInput={"cwd": str(tmp_path / "project")} | given)
    assert (request.arguments["command"], request.command) == (shown, shown if plain else None)


@pytest.mark.parametrize(("folder", "command"), [("project", "make"), ("project/sub", None)])
def test_opencode_names_a_plain_command_only_in_its_own_folder(tmp_path, folder, command):
    agent = Agent(opencode.start(job(tmp_path)).wire).begin()
    line = f'true # "{tmp_path / folder}"\nmake'
    request = asked(agent, title=line, kind="execute", rawInput={"command": line})
    assert request.command == command
    assert request.arguments == {"title": "make", "command": "make", "cwd": str(tmp_path / folder)}


def test_opencode_without_our_plugin_is_stopped(tmp_path):
    agent = Agent(opencode.start(job(tmp_path)).wire).begin()
    with pytest.raises(BrainError, match="did not load the plugin"):
        asked(agent, **RUN)


def test_opencodes_quotation_of_a_command_leaves_out_our_first_line():
    command = 'true # "/my \\"app\\""\nkill -9 $$'
    said = {"type": "content", "content": {"text": f"ChildProcess.kill ({command})"}}
    step = _OpenCodeStep("c1")

    step.update({"kind": "execute", "rawInput": {"command": command}, "content": [said]})

    assert step.work().output == "ChildProcess.kill (kill -9 $$)"


@pytest.fixture
def steered(tmp_path):
    agent = Agent(SteeringWire(AcpWire(session_for(job(tmp_path))))).begin()
    agent.wire.steers = agent.wire.tells_reasons = True
    agent.take(agent.wire.steer("quince"))
    return agent


def outcome(agent, word):
    return agent.take(agent.wire.receive({"id": "steer", "result": {"outcome": word}}))


def steers(agent):
    sent = (it["params"] for it in agent.sent if it.get("method") == "_session/steering")
    return [params["prompt"][0]["text"].split()[-1] for params in sent]


def end_run(agent):
    *_, prompt = (it for it in agent.sent if it.get("method") == "session/prompt")
    return agent.take(
        agent.wire.receive({"id": prompt["id"], "result": {"stopReason": "end_turn"}})
    )


def test_words_that_came_too_early_go_again_before_later_ones(steered):
    steered.take(steered.wire.steer("medlar"))
    outcome(steered, "promptRequired")
    steered.update("agent_message_chunk", content={"text": "Hm."})
    outcome(steered, "injected")
    assert steers(steered) == ["quince", "quince", "medlar"]


def test_a_run_does_not_end_while_words_are_on_their_way(steered):
    assert end_run(steered) == []
    assert outcome(steered, "promptRequired") == [Ended("completed")]
    steered.take(steered.wire.prompt("Again"))
    steered.update("agent_message_chunk", content={"text": "Hm."})
    assert steers(steered) == ["quince"]


def test_words_that_it_stores_as_it_ends_are_still_answered(steered):
    outcome(steered, "injected")
    assert steered.update("user_message_chunk") == [Steered()]
    assert Ended("completed") not in end_run(steered)
    assert end_run(steered) == [Ended("completed")]
