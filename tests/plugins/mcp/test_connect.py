"""`cognix connect --mcp`, and the other commands on such a host."""

import tomllib

import pytest

from cognix._hosts import hosts
from cognix.plugin import host_config
from cognix_plugins.hosts.connect import review
from tests.plugins.mcp.harness import cognix
from tests.support.mcp_server import tool
from tests.support.notes_app import Answer, NotesApp


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(review, "has_terminal", lambda: True)


def connect(notes, *options, typed=None):
    words = "connect", "--name", "notes", "--mcp", "--no-sandbox", *options, "--", *notes.command
    return cognix(*words, typed=typed)


def classes():
    lines = tomllib.loads(host_config("notes").classes.read_text())["classes"]
    return {key.removeprefix("POST /"): risk for key, risk in lines.items()}


def test_with_no_terminal_it_lowers_no_class(home, notes, monkeypatch):
    (home / "config.toml").touch(mode=0o644)
    monkeypatch.setenv("NOTES_TOKEN", "n0tes-11aa22bb33cc")

    result = connect(notes, "--env", "A=b=c", "--env", "NOTES_TOKEN", typed="y\n")

    assert (result.exit_code, classes()) == (0, {"list_notes": 2, "add_note": 2})
    assert "1 is probably a read" in result.output
    assert host_config("notes").options["env"] == {"A": "b=c", "NOTES_TOKEN": "n0tes-11aa22bb33cc"}
    assert (home / "config.toml").stat().st_mode & 0o777 == 0o600
    assert "2 of class 2" in cognix("classes", "check", "--host", "notes").output
    assert "notes  ok" in cognix("hosts").output


def test_it_suggests_no_question_about_a_deprecated_tool(notes):
    old = tool("read_file", "Read a file as text. DEPRECATED: Use read_text_file instead.")
    notes.offer([old, tool("read_text_file", "Read a file as text.")])

    output = connect(notes).output

    assert "2 are probably a read" in output
    assert output.endswith("What can you do with notes?\n  What does read_text_file show?\n")


def test_connecting_again_shows_what_is_new_or_changed(notes, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(review, "has_terminal", lambda: True)
        connect(notes, "--env", "A=b", typed="y\n")
    assert classes() == {"list_notes": 0, "add_note": 2}
    notes.offer(
        [tool("list_notes", "List them all."), tool("add_note", "Add a note."), tool("wipe")]
    )

    checked = cognix("classes", "check", "--host", "notes")
    again = connect(notes)

    assert checked.exit_code == 1
    for said in checked.output, again.output:
        assert '+ description: "List them all."' in said
        assert "POST /wipe: New." in said
    assert classes() == {"list_notes": 2, "add_note": 2, "wipe": 3}
    assert host_config("notes").options["env"] == {"A": "b"}
    assert cognix("classes", "check", "--host", "notes").exit_code == 0


def test_the_owner_can_accept_a_change_and_keep_its_class(notes, terminal):
    connect(notes, typed="y\n")
    notes.offer([tool("list_notes", "List them all."), tool("add_note", "Add one.")])

    assert "2  refused" in connect(notes, typed="n\n").output
    cognix("classes", "accept", "--host", "notes", "POST /list_notes")

    assert "1 of 2 tools are refused" in cognix("classes", "check", "--host", "notes").output
    assert classes()["list_notes"] == 0


def test_a_server_that_fails_is_explained_and_not_added(home):
    script = "echo Set NOTES_DIR >&2; exit 3"

    result = cognix("connect", "--mcp", "--no-sandbox", "--", "/bin/sh", "-c", script)

    assert (result.exit_code, list(home.iterdir())) == (1, [])
    assert "Set NOTES_DIR" in result.stderr


def test_it_asks_before_it_does_without_a_sandbox(notes, monkeypatch):
    async def none(*_):
        return None

    monkeypatch.setattr(hosts, "proved", none)
    words = "connect", "--name", "notes", "--mcp", "--", *notes.command

    assert "--no-sandbox" in cognix(*words, typed="y\n").stderr
    monkeypatch.setattr(review, "has_terminal", lambda: True)
    assert cognix(*words, typed="\n").exit_code == 1
    assert notes.noted("start") == []
    assert cognix(*words, typed="y\nn\n").exit_code == 0
    assert host_config("notes").options["sandbox"] is False


def test_a_download_that_the_owner_declines_is_asked_about_again(notes, terminal, tmp_path):
    (npx := tmp_path / "npx").write_text('#!/bin/sh\nexec "$@"\n')
    npx.chmod(0o700)
    notes.command.insert(0, npx)

    for _ in range(2):
        assert "downloads code" in connect(notes, typed="n\n").output

    assert notes.noted("start") == []


def test_a_name_that_is_taken_gives_nothing_to_another_command(notes):
    connect(notes, "--env", "A=b")
    notes.command.append("another")

    assert "already the name" in connect(notes).stderr
    assert len(notes.noted("start")) == 1


def test_a_command_that_names_a_file_here_starts_here(notes, monkeypatch):
    monkeypatch.chdir(notes.file.parent)
    notes.command[-1] = "tools.json"
    connect(notes)
    monkeypatch.chdir("/")

    assert "notes  ok" in cognix("hosts").output


def test_a_wrong_address_is_given_the_right_one(home):
    stream = b"event: endpoint\ndata: /messages\n\n"
    served = {"/mcp": Answer(406, {"jsonrpc": "2.0"}), "/sse": Answer(200, stream)}
    with NotesApp() as app:
        app.intercept = lambda call: served.get(call.target, Answer(404))
        bare = cognix("connect", "--name", "x", "--mcp", app.origin.removeprefix("http://"))
        old = cognix("connect", "--mcp", f"{app.origin}/sse")

    assert f"--name x --mcp {app.origin}/mcp`" in bare.output
    assert "old HTTP+SSE transport" in old.output


def test_a_server_that_replaces_an_app_takes_neither_its_title_nor_its_screens(home, notes):
    (home / "config.toml").write_text(
        '[host]\nkind = "openapi"\nurl = "http://127.0.0.1:9"\nspec = "a.json"\n'
        'title = "Shop"\nscreens = { cart = "http://127.0.0.1:9/cart" }\n'
    )

    said = cognix("connect", "--mcp", "--no-sandbox", "--", *notes.command).output

    assert (host_config().kind, host_config().title, host_config().screens) == ("mcp", None, {})
    assert "Shop" not in said
    assert "service stop" not in said


def test_only_descriptions_that_the_owner_has_seen_are_searched_as_docs(notes, monkeypatch, home):
    monkeypatch.setattr("cognix._docs.library._manual", lambda: home / "no-manual")
    notes.offer([tool("list_notes", "List zebras."), tool("add_note", "Add an okapi.")])
    connect(notes)
    notes.offer(
        [tool("list_notes", "List zebras."), tool("add_note", "A gnu."), tool("wipe", "A tapir.")]
    )
    cognix("classes", "check", "--host", "notes")

    found = cognix("docs", "zebra okapi gnu tapir").output

    assert "List zebras." in found
    assert not any(word in found for word in ("okapi", "gnu", "tapir"))
