"""Several apps in one thread: a real service, two real HTTP apps and a scripted brain."""

import json
import tomllib

import pytest
import tomlkit
from click.testing import CliRunner

from cognix._cli.root import build
from cognix.plugin import ConfigError, host_config
from cognix.testing import Service
from tests.support import agent
from tests.support.notes_app import CLASSES, NotesApp


class World:
    """`main` is one notes app. `add` connects more while the service runs."""

    def __init__(self, service, main, other):
        self.service, self.main, self.other = service, main, other

    def add(self, name, app=None, **keys):
        file = self.service.home / "config.toml"
        config = tomllib.loads(file.read_text())
        table = tomllib.loads((app or self.other).configure(self.service.home / name))["host"]
        config.setdefault("hosts", {})[name] = table | keys
        file.write_text(tomlkit.dumps(config))

    def start(self, tool="api_call", **arguments):
        return self.service.send(agent.script(["call", tool, arguments]))

    def call(self, tool="api_call", **arguments):
        self.service.reply(self.start(tool, **arguments))
        return json.dumps(agent.records(self.service.home, "result")[-1])

    def read(self, **host):
        return self.call(method="GET", path="/notes/1", **host)

    def watch(self, host):
        fields = {"kind": "value", "path": "/notes/1", "pointer": "/title", "host": host}
        watch = self.service.call("POST", "/watches", fields)
        self.service.call("POST", f"/watches/{watch['id']}/check")
        return watch

    def cognix(self, *words):
        return CliRunner().invoke(build(), words, env={"COGNIX_HOME": str(self.service.home)})

    @property
    def last_action(self):
        return self.service.call("GET", "/actions")["actions"][-1]


RENAME = {"method": "PATCH", "path": "/notes/1", "body": {"title": "Food"}}


@pytest.fixture
def world(tmp_path):
    with NotesApp() as main, NotesApp() as other:
        other.token, other.notes[1]["title"] = "another-token-51c2e8", "Invoices"
        config = agent.config(tmp_path) | tomllib.loads(
            main.configure(tmp_path, CLASSES + '"GET /stats" = 0')
        )
        with Service(tmp_path, config) as service:
            yield World(service, main, other)


@pytest.mark.slow
def test_a_host_is_added_and_removed_with_no_restart_and_keeps_its_own_token(world):
    assert "Groceries" in world.read()
    world.add("books")

    assert "Invoices" in world.read(host="books")
    assert "Groceries" in world.read(host="main")
    found = world.call("api_search", query="edit a note")
    assert all(name in found for name in ("books", "main"))
    for app in world.main, world.other:
        assert {call.headers["authorization"] for call in app.calls} == {f"Bearer {app.token}"}
    assert world.service.call("GET", "/health")["warnings"] == []

    assert world.cognix("hosts", "remove", "books").exit_code == 0
    assert "No host called `books`" in world.read(host="books")


@pytest.mark.slow
@pytest.mark.invariant(36)
def test_a_change_to_another_host_takes_a_card_until_the_owner_lets_them_share(world):
    world.add("books")
    world.call(**RENAME, host="books")
    assert (world.last_action["state"], world.last_action["host"]) == ("applied", "books")
    world.service.stop()
    world.service.start()

    turn = world.start(**RENAME)
    card = world.service.card()
    assert (card["host"], card["title"].split()[0]) == ("main", "main:")
    assert "carry data from books to main" in card["note"]
    world.service.call("POST", f"/actions/{card['id']}/deny")
    world.service.reply(turn)

    assert "cannot loosen" in world.call(
        "settings_set", changes={"shared_hosts": [["main", "books"]]}
    )
    assert world.cognix("hosts", "share", "main", "books").exit_code == 0
    world.call(**RENAME)
    assert world.main.notes[1]["title"] == "Food"

    first = world.service.call("GET", "/actions")["actions"][0]
    world.service.call("POST", f"/actions/{first['id']}/undo")
    assert (world.main.notes[1]["title"], world.other.notes[1]["title"]) == ("Food", "Invoices")


@pytest.mark.slow
def test_a_copied_table_does_not_send_one_app_s_token_to_another(world):
    world.add("books")
    copied = tomllib.loads((world.service.home / "config.toml").read_text())["hosts"]["books"]
    with NotesApp() as third:
        world.add("copy", third, token_file=copied["token_file"])

        assert "two apps with one `token_file`" in world.read(host="copy")
        assert third.calls == []
    assert "Groceries" in world.read()


@pytest.mark.slow
@pytest.mark.invariant(36)
def test_a_removed_host_s_data_counts_until_the_next_hand_off(world):
    world.add("books")
    world.read(host="books")
    world.cognix("hosts", "remove", "books")

    turn = world.start(**RENAME)
    card = world.service.card()
    assert "carry data from the former books to main" in card["note"]
    world.service.call("POST", f"/actions/{card['id']}/deny")
    world.service.reply(turn)

    world.service.call("POST", "/context/hand-off")
    world.service.until(lambda: world.service.thread()["messages"][-1]["kind"] == "handoff")
    world.call(**RENAME)
    assert world.main.notes[1]["title"] == "Food"


@pytest.mark.slow
def test_an_app_that_comes_back_is_no_stranger_to_itself(world):
    world.add("books")
    world.read(host="books")
    world.cognix("hosts", "remove", "books")
    world.add("ledger")

    world.call(**RENAME, host="ledger")

    assert world.other.notes[1]["title"] == "Food"


@pytest.mark.slow
def test_the_next_app_under_a_name_inherits_no_sharing_and_no_watch(world):
    world.add("books")
    world.cognix("hosts", "share", "main", "books")
    watch = world.watch("books")
    with NotesApp() as third:
        world.add("books", third)
        world.service.call("POST", f"/watches/{watch['id']}/check")

        assert third.calls == []
    [shown] = world.service.call("GET", "/watches")["watches"]
    assert f"It was set on {world.other.origin}" in shown["problem"]
    assert world.service.call("GET", "/settings")["shared_hosts"] == []


@pytest.mark.slow
def test_a_watch_from_before_the_second_host_names_its_own(world):
    watch = world.watch("main")
    world.add("books")

    [shown] = world.service.call("GET", "/watches")["watches"]

    assert shown["title"] == f"main: {watch['title']}"


@pytest.mark.slow
def test_a_watch_on_a_host_that_is_off_waits_quietly(world):
    world.add("books")
    watch = world.watch("books")
    world.cognix("hosts", "off", "books")
    calls = len(world.other.calls)

    world.service.call("POST", f"/watches/{watch['id']}/check")

    [shown] = world.service.call("GET", "/watches")["watches"]
    assert (shown["problem"], len(world.other.calls)) == (None, calls)


@pytest.mark.slow
def test_a_call_that_forgets_its_host_is_told_of_the_others(world):
    world.add("books")

    assert "For books, give `host`" in world.call(method="GET", path="/ledgers")
    assert "give `host`" not in world.call(method="GET", path="/ledgers", host="books")


@pytest.mark.slow
def test_a_host_that_is_off_down_or_wrong_leaves_the_others_working(world):
    with NotesApp() as gone:
        world.add("down", gone)
    world.add("wrong", url=5)
    world.add("odd", colour="red")
    world.add("books")
    assert world.cognix("hosts", "off", "books").exit_code == 0

    assert "Groceries" in world.read()
    assert "switched off" in world.read(host="books")
    assert "cannot loosen" in world.call("settings_set", changes={"hosts": {"books": True}})
    assert "`hosts.wrong.url` must be text" in world.read(host="wrong")
    assert "cannot be reached" in world.read(host="down")
    rows = world.service.call("GET", "/hosts")["hosts"]
    assert {row["name"]: row["status"] for row in rows} == {
        "main": "ok",
        "down": "problem",
        "wrong": "problem",
        "odd": "problem",
        "books": "off",
    }
    assert json.loads(world.cognix("hosts", "--json").output)["hosts"] == rows
    assert "odd: " in world.cognix("doctor").output
    assert world.other.calls == []


@pytest.mark.slow
def test_a_sign_in_and_a_watch_name_their_host(world):
    world.add("books")
    watch = world.watch("books")
    world.other.notes[1]["title"] = "Receipts"
    world.service.call("POST", f"/watches/{watch['id']}/check")
    world.other.token = "rotated"
    world.start(method="GET", path="/notes/1", host="books")
    world.service.until(lambda: world.service.thread()["state"] == "waiting_credential")

    said = {it["kind"] or it["role"]: it["text"] for it in world.service.thread()["messages"]}
    assert watch["title"].startswith("books: ")
    assert said["notice"] == 'books: Title of note 1 is now "Receipts".'
    assert said["credential"].count("`books`") == 1


@pytest.mark.slow
def test_each_host_has_its_own_docs_and_screens(world):
    (world.service.home / "manual").mkdir()
    (world.service.home / "manual/ledger.md").write_text(
        "# Closing the quarterly ledger\n\nPress Close."
    )
    world.add("books", docs=["manual"], screens={"bills": "http://books.example/bills"})

    [best, *_] = world.service.call("GET", "/docs", q="quarterly ledger")["results"]
    reply = world.service.ask(agent.script(["call", "ui_navigate", {"screen": "books_bills"}]))

    assert best["path"] == "books/ledger.md"
    assert reply["links"][0]["url"] == "http://books.example/bills"


@pytest.mark.parametrize("name", ["main", "Shop", "my shop", "a" * 33])
def test_a_host_needs_a_plain_name(tmp_path, monkeypatch, name):
    monkeypatch.setenv("COGNIX_HOME", str(tmp_path))
    (tmp_path / "config.toml").write_text(f'[hosts."{name}"]\n')

    with pytest.raises(ConfigError, match="needs another name"):
        host_config(name)
