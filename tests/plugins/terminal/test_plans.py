"""Plans, reasons and the ways back to a card, with an app behind the service."""

import pytest

from cognix.testing import Service
from cognix_plugins.surfaces._shared.steps import numbers, positions
from tests.plugins.terminal.conftest import empty
from tests.support import agent
from tests.support.planning import ADDING, MIXED_JOB, TABLE, Boards, closing, running


@pytest.fixture(scope="module")
def _beside_an_app(tmp_path_factory):
    home = tmp_path_factory.mktemp("plans")
    with Boards() as app:
        config = agent.config(home) | app.host(home / "app")
        with Service(home, config, env={"LANG": "C.UTF-8"}) as service:
            yield app, service, service.call("GET", "/settings")


@pytest.fixture
def app(_beside_an_app):
    return _beside_an_app[0]


@pytest.fixture
def service(_beside_an_app):
    app, service, settings = _beside_an_app
    app.reset()
    yield service
    empty(service, settings)


@pytest.mark.parametrize("typed", ["3,5-7", " 3, 5 - 7 ", "7 3 5–6,", "3,3,5-7,6"])
def test_steps_are_read_as_people_write_them(typed):
    assert positions(typed, 7) == {2, 4, 5, 6}
    assert numbers(positions(typed, 7)) == "3,5-7"


@pytest.mark.parametrize(
    "typed", ["", "0", "8", "5-3", "1-999999999", "-1", "x", "1.5", "9" * 5000]
)
def test_a_step_that_the_plan_lacks_is_refused(typed):
    with pytest.raises(ValueError, match="step"):
        positions(typed, 7)


def test_in_the_chat_a_plan_is_opened_trimmed_stopped_and_undone(chat, service, app):
    service.send(closing(20))
    shown, plan = chat.sees("┗ /confirm"), service.card()
    assert (
        shown.index(f"┃ {plan['counts'][0][:40]}")
        < shown.index("┃  1. ")
        < shown.index("“Board 6”")
    )
    chat.enter("/show 2")
    chat.sees("┏ Step 2 of 20", '"/boards/2"')
    chat.enter("yes")
    chat.until(lambda shown: shown.count("┗ /confirm") == 2)
    chat.enter("/confirm --skip 21")
    chat.sees("There is no step 21")
    assert app.closed == []

    go = app.hold(4)
    chat.enter("/confirm --skip 2")
    chat.sees("2 of 19 done · Esc to stop")
    assert app.held.wait(60)
    chat.enter("/stop")
    chat.sees("Stopping")
    go.set()
    shown = chat.sees("That is all.", f"/undo {plan['id']}")
    assert app.closed[:3] == [1, 3, 4]
    assert f"Stopped after {len(app.closed)} of 19" in shown

    chat.enter("/undo")
    chat.sees("✓ Undone")
    assert app.closed == []


def test_ask_takes_steps_to_leave_out_and_ends_with_the_receipt(terminal, app):
    go = app.hold(4)
    ask = terminal("ask", closing(20))
    ask.sees("Run it? [y/N]")
    ask.enter("skip 1-2")
    ask.sees("Run it without 1-2? [y/N]")
    ask.enter("y")
    ask.sees("1 of 18 done · Ctrl-C to stop")
    assert app.held.wait(60)
    ask.press("\x03")
    go.set()

    assert (ask.exit_status(), app.closed[:2]) == (130, [3, 4])
    assert f"Stopped after {len(app.closed)} of 18" in ask.text
    assert "Ctrl-C to stop" not in ask.text


def test_ctrl_c_stops_a_plan_that_the_shell_confirmed(terminal, service, app):
    service.send(closing(20))
    plan, go = service.card()["id"], app.hold(3)
    confirm = terminal("confirm", plan, "--skip", "1")
    confirm.sees("[skipped]", "without 1?")
    confirm.enter("y")
    confirm.sees("1 of 19 done")
    assert app.held.wait(60)
    confirm.press("\x03")
    confirm.sees("Stopping")
    go.set()

    assert (confirm.exit_status(), app.closed[:2]) == (1, [2, 3])
    assert plan in confirm.text.split(f"Stopped after {len(app.closed)} of 19")[1]


def test_the_undo_of_a_plan_asks_once_for_what_it_deletes(shell, service, app):
    service.send(ADDING)
    assert shell("confirm", service.card()["id"])[0] == 0

    status, out, err = shell("undo")
    assert (status, len(app.things), "┃ 2. " in out) == (1, 102, True)
    assert (shell("confirm", err.split()[-1])[0], len(app.things)) == (0, 100)


def test_a_step_with_no_undo_is_marked_and_an_undo_says_how_much_it_took_back(shell, service):
    service.send(running(MIXED_JOB))
    out = shell("confirm", service.card()["id"])[1]
    assert ("3. [no Undo] " in out, out.count("[no Undo]")) == (True, 1)

    _, out, err = shell("undo")
    assert "Confirm this Undo: Undo a job of 4 steps" in out
    status, out, _ = shell("confirm", err.split()[-1])
    said = " ".join(out.replace("┃", "").split())
    assert (status, "Undone in part, 3 of 4" in said, "removes id: " in said) == (0, True, True)


def test_a_typed_yes_shows_the_card_and_a_denial_tells_why(shell, service, app):
    turn = service.send(closing(2))
    plan = service.card()["id"]

    status, _, err = shell("ask", "yes")
    assert (status, f"┗ cognix confirm {plan}" in err) == (1, True)

    assert shell("deny", plan, "keep", "them")[0] == 0
    service.reply(turn)
    assert "keep them" in str(agent.records(service.home, "result"))
    assert app.closed == []


def test_undo_that_leads_to_the_undo_and_a_file_to_its_command(shell, service, app):
    turn = service.send(closing(2))
    service.call("POST", f"/actions/{(plan := service.card()['id'])}/confirm")
    service.reply(turn)

    _, out, _ = shell("ask", agent.script(["call", "activity_read", {"undo": plan}]))
    assert (f"cognix undo {plan}" in out, app.closed) == (True, [1, 2])
    assert "▤ boards.csv (" in (out := shell("ask", TABLE)[1])
    assert "cognix files save file_" in out
