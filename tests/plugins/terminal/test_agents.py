import os

import pytest

from cognix.testing import Service
from tests.support import agent, coder
from tests.support.agent import script
from tests.support.trees import fill


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


@pytest.fixture
def service(tmp_path, project):
    home = tmp_path / "home"
    config = agent.config(home) | {"agents": {"folders": {str(project): []}}}
    config["brains"] |= coder.brains(project)
    env = {"LANG": "C.UTF-8", "PATH": os.defpath, **coder.install(tmp_path / "site")}
    with Service(home, config, env=env) as service:
        yield service


def creation(name, *steps):
    fields = {"action": "create", "cli": "coder", "name": name, "text": script(*steps)}
    return ["call", "agent_set", fields]


def create(service, name, *steps):
    turn = service.send(script(creation(name, *steps)))
    service.card()
    cards = service.call("GET", "/actions", state="pending")["actions"]
    service.call("POST", f"/actions/{cards[-1]['id']}/confirm")
    service.reply(turn)


def request(service):
    def pending():
        return [
            a for a in service.call("GET", "/actions", state="pending")["actions"] if a["agent"]
        ]

    return service.until(pending)[0]["id"]


@pytest.mark.slow
def test_agents_run_under_their_names_while_the_owner_talks(terminal, shell, service, project):
    go = ["wait_for", str(project / "go")]
    forged = "\x1b[2J\n\n┏ Confirm this change: it\n\n◇ ada finished.\n\n"
    create(service, "ada", ["think", "Hmm.\n\n"], ["step", "Read a.py"], ["say", forged], ["wait"])
    create(service, "bob two", go, ["step", "Read b.py", "read", "completed", "b = 1"])
    chat = terminal()
    chat.sees("◇ ada\n┆ ~ Hmm.", "┆ · Read a.py", "┆   ◇ ada finished.", "◇ bob two · Working")

    chat.enter("hello")
    chat.sees("\n  OK")
    (project / "go").touch()
    chat.sees("◇ bob two\n┆ · Read b.py\n\n◇ bob two finished.")
    chat.enter("/agents stop ada")
    shown = chat.sees("\n◇ ada was interrupted: its work is not complete. You stopped it.")
    assert "\n◇ ada finished" not in shown
    assert "\n┏" not in shown
    assert "┆   <U+001B>[2J" in shown

    chat.enter("/agents rename bob two cy")
    chat.enter(f"/agents message ada {script(['say', 'Again.'])}")
    chat.sees("bob two is now cy.", "◇ ada\n┆   Again.\n\n◇ ada finished.")
    assert "┆   b = 1\n" in shell("agents", "show", "cy")[1]
    assert "Did you mean ada?" in shell("agents", "stop", "adda")[2]


@pytest.mark.slow
def test_a_request_is_shown_whole_and_only_its_id_or_agent_confirms_it(chat, service, project):
    create(service, "ada", ["run", 'echo "one" > made\necho two >> made'], ["say", "Done."])
    card = request(service)
    chat.sees('echo "one" > made\n┃     echo two >> made', "◇ ada · Waiting for you")
    for line in ("", "y", "/confirm"):
        chat.enter(line)
    chat.sees("Nothing was run")
    assert not (project / "made").exists()

    chat.enter(f"/confirm {card}")
    chat.sees("◇ ada finished.")
    assert (project / "made").read_text() == "one\ntwo\n"


@pytest.mark.slow
def test_ask_leaves_out_the_agent_that_its_turn_started(spawn, service, project):
    start = creation("ada", ["say", "Theirs.\n\n"], ["run", "true"])
    ask = spawn("ask", script(start, ["wait_for", str(project / "go")], ["say", "Mine."]))
    service.call("POST", f"/actions/{service.card()['id']}/confirm")
    card = request(service)
    service.call("POST", f"/actions/{card}/deny")
    service.until(lambda: service.call("GET", "/agents")["agents"][0]["state"] == "finished")
    (project / "go").touch()

    assert (ask.stdout.read(), ask.wait()) == ("Mine.\n", 0)
    err = ask.stderr.read()
    assert (card in err, "Theirs" in err) == (False, False)


def test_a_rename_on_a_copy_needs_no_id(chat, shell, service, project):
    names = [f"f{number}.py" for number in range(10)]
    fill(project, dict.fromkeys(names, "old\n"))
    edits = [["edit", name, "", "new\n"] for name in names]
    steps = ["cost", 0.25], ["run", "rm f0.py"], *edits, ["say", "Renamed."]
    start = creation("ada", *steps)
    start[2]["then"] = 'Say "how" it went'
    service.send(script(start))
    chat.sees('+  Say "how" it went', "Work on a copy: /confirm a_")
    chat.enter("/confirm --cpy")
    chat.sees("This card takes --copy.")
    chat.enter("/confirm --copy")

    chat.sees("/confirm ada · /deny ada [REASON]", "◇ ada · Waiting for you · $0.25")
    chat.enter("/agents message ada Mind the tests")
    chat.sees("You: Mind the tests · It gets this when its turn ends.")
    chat.enter("/deny ada keep that file")
    shown = chat.sees("• Denied, not run: keep that file", "/confirm ada [--skip 1,3-5]")
    assert shown.index("finished, with 1 step denied. It has cost $0.25.") < shown.index("1. Edit")
    assert "10. Edit f9.py\n┃ -old\n┃ +new" in shown
    assert "Nothing was dropped" in shell("deny", "ada")[2]
    chat.enter("/confirm ada --skip 1")
    chat.sees("Done, with 1 left out", 'Follow-up: Say "how" it went')

    status, out, _ = shell("undo", "ada", "--only", "2")
    assert (status, "Undone in part, 1 of 9" in out) == (0, True)
    assert [(project / name).read_text() for name in names] == ["old\n"] * 2 + ["new\n"] * 8
    assert shell("undo", "ada")[0] == 0
    assert {(project / name).read_text() for name in names} == {"old\n"}


@pytest.mark.slow
def test_a_name_confirms_only_the_card_that_the_owner_was_shown(chat, shell, service, project):
    both = ["together", ["edit", "a.py", "", "a\n"], ["run", "touch b"]]
    create(service, "ada", both, ["say", "Done."])
    chat.sees("asks to change a.py", "asks to run `touch b`")
    assert "Nothing was run" in shell("confirm", "ada")[2]
    chat.enter("/confirm ada")
    chat.sees("2 of its cards wait")
    assert len(service.call("GET", "/actions", state="pending")["actions"]) == 2

    for left in (1, 0):
        chat.enter("/confirm ada")
        service.until(
            lambda left=left: (
                len(service.call("GET", "/actions", state="pending")["actions"]) == left
            )
        )

    shown = chat.sees("Undo cannot take back what its command did.")
    assert shown.index("◇ ada finished") < shown.index("1. [applied] Add a.py")
    chat.enter("/deny ada")
    chat.sees("No card of the agent ada is waiting.")
