"""An agent's run: one edited message, and a card only while that waits."""

from cognix_plugins.surfaces.telegram.post import CARD_MARK
from tests.support.agent import script
from tests.support.trees import fill


def delegate(telegram, name, *steps, button="Confirm"):
    fields = {"action": "create", "cli": "coder", "name": name, "text": script(*steps)}
    telegram.write(script(["call", "agent_set", fields]))
    telegram.press(telegram.sees(f"Start the agent {name}", "Confirm"), button)


def test_an_agents_requests_are_buttons_and_its_report_is_markdown(telegram, service):
    edits = (["edit", f"{name}.txt", "", name] for name in ("wanted", "unwanted"))
    delegate(telegram, "ada", *edits, ["say", f"{CARD_MARK} All **done**"])
    request = telegram.sees("Agent ada asks to change wanted.txt", "Allow")
    assert telegram.press(request, "Allow")["text"].startswith(("Allowed", "Done"))
    telegram.press(telegram.sees("change unwanted.txt", "Deny"), "Deny")
    end = telegram.sees("Agent ada has finished, with 1 step denied.")
    report = telegram.sees("All done")
    assert (end.answers, end.silent, report.silent) == (report.id, False, True)
    assert not telegram.showing("asks to change")
    assert report.styled("bold") == ["🤖 ada", "Its edits: Done", "done"]
    assert CARD_MARK not in report.text
    assert [path.name for path in service.home.parent.glob("project/*.txt")] == ["wanted.txt"]


def test_an_agent_is_stopped_from_status_and_its_request_closes(telegram):
    delegate(telegram, "bob", ["run", "true"])
    request = telegram.sees("Agent bob asks to run", "Stop the agent")
    telegram.write("/status")
    status = telegram.sees("Agent bob: waiting", "Stop bob")
    assert telegram.press(status, "Stop bob")["text"] == "bob is stopped."
    telegram.sees("Agent bob was interrupted")
    telegram.until(lambda: request not in telegram.messages)


def test_an_old_stop_button_leaves_a_later_run_of_its_agent_alone(telegram, service):
    delegate(telegram, "cy", ["run", "true"])
    request = telegram.sees("Agent cy asks to run", "Stop the agent")
    telegram.write("/status")
    status = telegram.sees("Agent cy: waiting", "Stop cy")
    old = {request.buttons["Stop the agent"]: request, status.buttons["Stop cy"]: status}
    telegram.press(request, "Allow")
    telegram.sees("Agent cy has finished.")
    [cy] = (it["id"] for it in service.call("GET", "/agents")["agents"] if it["name"] == "cy")
    service.call("POST", f"/agents/{cy}/messages", {"text": script(["run", "echo again"])})
    later = telegram.sees("echo again", "Stop the agent")

    for data, message in old.items():
        assert telegram.press(message, data)["text"].startswith("That run is already over.")

    assert service.call("GET", f"/agents/{cy}")["state"] == "waiting"
    assert telegram.press(later, "Stop the agent")["text"] == "cy is stopped."
    telegram.sees("Agent cy was interrupted")


def test_an_agents_request_is_closed_from_elsewhere_after_many_notices(
    own_telegram, own_service, tmp_path
):
    telegram = own_telegram
    hurry = "from cognix_plugins.surfaces.telegram import state\nstate._POSTS_KEPT = 1"
    service = own_service(telegram.config(tmp_path / "home"), hurry)
    service.call("POST", "/watches", {"kind": "agent.waiting"})
    delegate(telegram, "eve", ["run", "true"])
    request = telegram.sees("Agent eve asks to run", "Allow")
    assert not request.silent
    telegram.press(telegram.sees("eve is waiting", "Explain"), "Its request")
    assert request not in telegram.messages
    request = telegram.sees("Agent eve asks to run", "Allow")
    service.call("POST", "/watches", {"kind": "agent.failed"})
    service.call("POST", "/notify", {"state": "failed", "name": "another"})
    telegram.sees("another", "Explain")

    service.call("POST", f"/actions/{request.buttons['Deny'].removeprefix('deny:')}/confirm")

    telegram.sees("Agent eve has finished.")
    assert not telegram.showing("eve asks to run")


def test_a_result_that_comes_late_shows_in_the_message_of_its_run(telegram, service, tmp_path):
    go = tmp_path / "go"
    delegate(telegram, "kim", ["run", f"until test -e {go}; do sleep 0.05; done; exit 3"])
    telegram.press(telegram.sees("Agent kim asks to run", "Allow"), "Allow")
    run = telegram.sees("🤖 kim · Working")

    go.touch()

    telegram.until(lambda: "Finished, with 1 step failed" in run.text and "✗" in run.text)


def test_a_rename_on_a_copy_is_steered_reviewed_and_undone_in_one_message(
    telegram, service, tmp_path
):
    project, names = service.home.parent / "project", [f"f{n}.py" for n in range(10)]
    fill(project, dict.fromkeys(names, "old\n"), clear=False)
    edits = [["edit", name, "", "new\n"] for name in names]
    steps = *edits, ["cost", 0.25], ["wait_for", str(tmp_path / "go")], ["say", "Renamed."]
    delegate(telegram, "lea", *steps, button="Work on a copy")
    run = telegram.sees("🤖 lea · Working · $0.25", "Stop the agent")
    telegram.write("Mind the tests", reply_to_message={"message_id": run.id})
    telegram.until(lambda: "You: Mind the tests · It gets this when its turn ends." in run.text)
    (project / "f9.py").write_text("mine\n")
    (tmp_path / "go").touch()

    review = telegram.sees("without the agent's edit: f9.py", "Apply")
    assert ("Renamed." in run.text, "It has this." in run.text) == (True, True)
    telegram.write("/deny not that command")
    telegram.sees("Nothing was denied.")
    telegram.press(review, "Leave files out")
    telegram.until(lambda: "✓ 1" in review.buttons)
    assert "✓ 10" not in review.buttons
    telegram.press(review, "✓ 1")
    telegram.press(review, "Apply")
    telegram.until(lambda: "Undo one file" in run.buttons and review not in telegram.messages)
    assert [it for it in telegram.messages if "f1.py" in it.text or "🤖" in it.text] == [run]
    telegram.press(run, "Undo one file")
    telegram.press(telegram.sees("which file?"), "↩ 2. Edit f1.py")
    texts = [(project / name).read_text() for name in names]
    assert texts == ["old\n"] * 2 + ["new\n"] * 7 + ["mine\n"]
    telegram.press(run, "Show the diff")
    telegram.sees("3. Edit f2.py\n-old\n+new")
    telegram.press(run, "Undo")
    telegram.until(lambda: "Its edits: Undone\n" in run.text and not run.buttons)
    assert "Mind the tests" not in [it["text"] for it in service.thread()["messages"]]


def test_a_long_answer_comes_whole_even_if_the_owner_deleted_the_message(telegram, tmp_path):
    delegate(telegram, "max", ["wait_for", str(tmp_path / "go")], ["say", "word " * 250 + "end"])
    telegram.messages.remove(telegram.sees("🤖 max · Working"))

    (tmp_path / "go").touch()

    telegram.sees("word end")
    assert "Its answer is below." in telegram.sees("🤖 max · Finished").text
