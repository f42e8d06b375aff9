"""An Undo that has to ask first."""

import pytest

from cognix.testing import Service
from tests.support import agent, boards, plugins


@pytest.fixture
def service(tmp_path):
    env = {"LANG": "C.UTF-8", **plugins.install(tmp_path / "site", "boards", boards.PLUGIN)}
    with Service(tmp_path / "home", agent.config(tmp_path / "home"), env=env) as service:
        service.ask(boards.ADD)
        yield service


def waiting(service):
    [card] = service.call("GET", "/actions", state="pending")["actions"]
    return card["id"]


def states(service):
    return [action["state"] for action in service.call("GET", "/actions")["actions"]]


def test_a_script_is_shown_the_card_and_a_terminal_is_asked(shell, terminal, service):
    status, out, err = shell("undo")
    card = waiting(service)
    assert (status, states(service)) == (1, ["applied", "pending"])
    assert "Undone" not in out + err
    assert f"Nothing is undone yet. To go on: cognix confirm {card}" in err
    assert out.index("Garden") < out.index("cannot be undone") < out.index(f"confirm {card}")

    again = terminal("undo")
    again.sees("Confirm this change: Delete the board", "Run it?")
    again.enter("y")

    assert (again.exit_status(), states(service)) == (0, ["undone", "applied"])
    assert "There is nothing to undo" in shell("undo")[2]


def test_the_chat_draws_the_card_once_and_says_undone_only_after_it(chat, service):
    chat.enter("/undo")
    shown = chat.sees("Nothing is undone yet", "┗ /confirm")
    assert shown.count("┏ Confirm this change: Delete the board") == 1
    assert "Undone" not in shown

    chat.enter(f"/confirm {waiting(service)}")
    chat.sees("✓ Undone: Add a board")
