"""`cognix notify`, and the manual's hooks in the real Claude Code."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from click.testing import CliRunner

from cognix.testing import CallTool, Say, ScriptedModel, Service, UsageLimit
from cognix_plugins.surfaces import hook
from tests.plugins.watches.sources import add, lines
from tests.support import agent, claude
from tests.support.tools import CHECKOUT, tool

EVENT = {"session_id": "s1", "cwd": "/projects/shop"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with Service(home, agent.config(home)) as service:
        yield service


@pytest.fixture
def service(shared):
    yield shared
    for watch in shared.call("GET", "/watches")["watches"]:
        shared.call("DELETE", f"/watches/{watch['id']}")
    assert agent.records(shared.home, "start") == []


def notify(home, *words, event=None, project=None):
    env = {"COGNIX_HOME": str(home), "CLAUDE_PROJECT_DIR": project}
    stdin = event if isinstance(event, bytes) else json.dumps(event)
    result = CliRunner().invoke(hook.notify, words, stdin, env, catch_exceptions=False)
    assert result.stdout == ""
    return result.exit_code, result.stderr


def test_a_report_becomes_a_notice_and_working_resolves_it(service):
    watch = add(service, "agent.waiting")

    assert notify(service.home, "waiting", "café", "--detail", "Needs\r\na ÿ key") == (0, "")
    assert notify(service.home, "working", "café") == (0, "")

    [line] = lines(service, watch)
    assert "café" in line["text"]
    assert (line["detail"], line["resolved"]) == ("Needs a ÿ key", True)


def test_what_is_not_utf8_is_refused_and_never_blocks_the_agent(service):
    event = json.dumps(EVENT | {"message": "café"}, ensure_ascii=False).encode("cp1252")

    piped = notify(service.home, "waiting", "--claude-hook", event=event)
    typed = notify(service.home, "waiting", "shop", "--detail", "caf\udce9")

    assert (piped[0], typed[0]) == (1, 1)
    assert "Standard input is not UTF-8" in piped[1]
    assert "The detail is not UTF-8" in typed[1]


def test_a_report_that_no_watch_wants_says_how_to_add_one(service):
    status, said = notify(service.home, "waiting", "shop")

    assert status == 0
    assert "`cognix watch add agent.waiting`" in said
    assert notify(service.home, "working", "shop") == (0, "")


def test_two_sessions_in_one_project_wait_apart(service):
    watch = add(service, "agent.waiting")

    for state, session in ("waiting", "a"), ("waiting", "b"), ("working", "a"):
        event = {"session_id": session, "cwd": "/projects/shop/src", "message": session}
        notify(service.home, state, "--claude-hook", event=event, project="/projects/shop")

    told = lines(service, watch)
    assert [(it["detail"], it["resolved"]) for it in told] == [("a", True), ("b", False)]
    assert all("shop" in it["text"] for it in told)


def test_a_long_last_message_is_cut_to_a_line_with_no_secret(service):
    watch = add(service, "agent.finished")
    said = f"\ud83d{'a' * 180}\nghp_{'A1' * 18} {'b' * 100_000}"

    notify(
        service.home, "finished", "--claude-hook", event=EVENT | {"last_assistant_message": said}
    )

    [line] = lines(service, watch)
    assert line["detail"] == f"?{'a' * 180} [redacted] bbbbbb…"


@pytest.mark.parametrize(
    ("words", "event", "reason"),
    [
        ([], None, "Missing argument"),
        (["done", "shop"], None, "'done' is not one of"),
        (["waiting", " "], None, "Name the agent"),
        (["waiting", "shop", "--loud"], None, "No such option"),
        (["waiting", "--claude-hook"], b"", "not a Claude Code hook's JSON"),
        (["waiting", "--claude-hook"], [], "not a Claude Code hook's JSON"),
    ],
)
def test_a_mistake_never_has_the_status_that_blocks_an_agent(tmp_path, words, event, reason):
    status, said = notify(tmp_path, *words, event=event)

    assert status == 1
    assert reason in said


def test_with_no_service_none_is_started_and_a_hook_stays_calm(tmp_path):
    plain = notify(tmp_path, "finished", "shop")
    hooked = notify(tmp_path, "finished", "--claude-hook", event=EVENT)

    assert (plain[0], hooked[0]) == (1, 0)
    assert "not running" in plain[1]
    assert list(tmp_path.iterdir()) == []


def test_a_frozen_service_does_not_hold_the_caller(service, monkeypatch):
    monkeypatch.setattr(hook, "PATIENCE_SECONDS", 0.2)
    os.kill(service.pid, signal.SIGSTOP)
    try:
        status, said = notify(service.home, "finished", "shop")
    finally:
        os.kill(service.pid, signal.SIGCONT)

    assert status == 1
    assert "no answer" in said


@pytest.mark.real
def test_the_manuals_hooks_report_a_real_claude_code_session(service, tmp_path):
    waiting, finished, failed = (
        add(service, f"agent.{state}") for state in ("waiting", "finished", "failed")
    )
    home, project, programs = tmp_path / "owner", tmp_path / "my shop", tmp_path / "bin"
    for folder in home / ".claude", project, programs:
        folder.mkdir(parents=True)
    (programs / "cognix").symlink_to(Path(sys.executable).with_name("cognix"))
    manual = (CHECKOUT / "docs/watch-sources.md").read_text()
    (home / ".claude/settings.json").write_text(re.search("```json\n(.*?)```", manual, re.S)[1])

    with ScriptedModel() as model:
        env = claude.setup(home, model.url) | {"COGNIX_HOME": str(service.home), "TERM": "xterm"}
        env["PATH"] += f":{programs}"
        projects = {str(project): {"hasTrustDialogAccepted": True}}
        (home / ".claude.json").write_text(
            json.dumps({"hasCompletedOnboarding": True, "projects": projects})
        )
        model.script(CallTool("Bash", {"command": "touch made"}), Say("All done."), UsageLimit())
        arguments = ["--permission-mode=default", "Make it"]
        with pexpect.spawn(str(tool("claude")), arguments, env=env, cwd=project) as session:

            def told(watch):
                with contextlib.suppress(pexpect.TIMEOUT):
                    session.read_nonblocking(65536, 0.1)
                return lines(service, watch)

            [wait] = service.until(lambda: told(waiting))
            session.send("\r")
            [done] = service.until(lambda: told(finished))
            service.until(lambda: told(waiting)[0]["resolved"])
        headless = [tool("claude"), "--print", "Again"]
        subprocess.run(headless, env=env, cwd=project, input=b"", capture_output=True)
        [failure] = service.until(lambda: lines(service, failed))

    assert all("my shop" in line["text"] for line in (wait, done, failure))
    assert ("permission" in wait["detail"], wait["resolved"]) == (True, False)
    assert done["detail"] == "All done."
    assert "limit" in failure["detail"]
