"""A server's process: when it starts and ends, what it is given, and how its failures are told."""

import re
import subprocess
import sys

import psutil
import pytest
import trio

from cognix._hosts import hosts
from cognix.plugin import OutcomeUnknown, ToolError, redact
from cognix_plugins.hosts.mcp import server
from tests.plugins.mcp.harness import configure, hosting, opened, running

TOKEN = "n0tes-7f3a9c2e81d4"


async def ended(pid):
    while psutil.pid_exists(pid):  # noqa: ASYNC110
        await trio.sleep(0.01)


def test_opening_a_host_starts_nothing_and_imports_no_sdk(home, notes):
    configure(home, command=notes.command)
    code = (
        "import sys, pathlib, tests.plugins.mcp.harness as it;"
        f"assert not it.opened(pathlib.Path({str(home)!r})).failure;"
        "assert not {'mcp', 'pydantic', 'jsonschema'} & sys.modules.keys()"
    )

    subprocess.run([sys.executable, "-c", code], check=True)

    assert notes.noted("start") == []


async def test_it_ends_when_idle_and_a_search_does_not_start_it_again(home, notes, monkeypatch):
    async with hosting(home, notes) as host:
        await host.run("list_notes", do="chatter")
        monkeypatch.setattr(server, "IDLE_SECONDS", 0.05)
        await host.run("list_notes")
        [pid] = notes.noted("start")
        await ended(pid)

    async with running(home) as host:
        assert (await host.search("add a note"))[0]["path"] == "/add_note"
    assert notes.noted("start") == [pid]


@pytest.mark.parametrize(
    ("fault", "why"),
    [("crash", "status 1.*The disk is full"), ("hang", "in time"), ("flood", "over 16 MiB")],
)
async def test_a_fault_is_never_retried_and_the_next_call_works(
    home, notes, monkeypatch, fault, why
):
    async with hosting(home, notes, env={"NOTES_TOKEN": TOKEN}) as host:
        for name, failure in ("add_note", OutcomeUnknown), ("list_notes", ToolError):
            with monkeypatch.context() as patch, pytest.raises(failure, match=why) as raised:  # noqa: PT012
                patch.setattr(server, "CALL_SECONDS", 0.1 if fault == "hang" else 28)
                await host.run(name, do=fault)
            assert TOKEN not in str(raised.value)
            await ended(notes.noted("start")[-1])
        await host.run("list_notes")

    assert notes.noted("call") == ["add_note", "list_notes", "list_notes"]


async def test_it_gets_only_basics_and_its_own_variables(home, notes, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "mine")
    env = {
        "NOTES_TOKEN": TOKEN,
        "DB": "postgres://ada:plum-tree-88@db/x",
        "NOTES_DIR": "/srv/notes",
    }

    async with hosting(home, notes, env=env) as host:
        said = await host.run("list_notes", do="env")

    names = {it.split()[0] for it in said}
    assert {"PATH", *env} <= names
    assert not {"OTHER_KEY", "COGNIX_HOME"} & names
    assert "NOTES_DIR is /srv/notes" in said
    assert TOKEN not in str(said)
    assert "plum" not in redact("I saw plum-tree-88")


async def test_with_no_sandbox_it_is_not_started(home, notes, monkeypatch):
    async def none(*_):
        return None

    monkeypatch.setattr(hosts, "proved", none)
    async with hosting(home, notes, sandbox=True) as host:
        with pytest.raises(ToolError, match=r"`sandbox = false` under \[hosts.notes\]"):
            await host.run("add_note")

    assert notes.noted("start") == []


async def test_a_command_that_downloads_code_says_so_before_it_first_runs(home, notes, tmp_path):
    (npx := tmp_path / "npx").write_text('#!/bin/sh\nexec "$@"\n')
    npx.chmod(0o700)

    async with hosting(home, notes, command=[str(npx), *notes.command]) as host:
        with pytest.raises(ToolError, match="downloads code"):
            await host.run("list_notes")
        assert notes.noted("start") == []
        await host.run("list_notes")


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (["no-such-server"], "no program `no-such-server`"),
        (["/bin/sh", "-c", "echo Set NOTES_DIR >&2; exit 3"], "status 3.*Set NOTES_DIR"),
    ],
)
def test_the_doctor_says_why_it_does_not_start(home, command, why):
    configure(home, command=command, sandbox=False)

    [problem] = opened(home).host.problems()

    assert re.search(why, problem)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({}, "command or `url`"),
        ({"command": ["a"], "url": "http://127.0.0.1/mcp"}, "command or `url`"),
        ({"command": "a b"}, "hosts.notes.command"),
        ({"command": ["a"], "token_file": "t"}, "token_file does not apply"),
        ({"url": "http://127.0.0.1/mcp", "env": {"A": "b"}}, "env does not apply"),
        ({"url": "http://127.0.0.1/mcp?key=1"}, "cannot hold a password or a query"),
    ],
)
def test_a_wrong_table_is_named(home, keys, named):
    configure(home, **keys)

    assert named in opened(home).failure
