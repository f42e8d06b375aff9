import pytest

from cognix.testing import Service
from tests.support import agent, coder
from tests.support.agent import script


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


@pytest.fixture
def service(tmp_path, project):
    home = tmp_path / "home"
    config = agent.config(home) | {"agents": {"folders": {str(project): []}}}
    config["brains"] |= coder.brains(project)
    env = {"LANG": "C.UTF-8", **coder.install(tmp_path / "site")}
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


def test_a_request_is_shown_whole_and_only_its_id_confirms_it(chat, service, project):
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
