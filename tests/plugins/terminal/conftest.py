"""The real `cognix` command, on a pty or on pipes, against a real service."""

import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from cognix.testing import Service
from tests.support import agent
from tests.support.terminal import PATIENCE, Terminal

COGNIX = [sys.executable, "-m", "cognix"]


def service_in(home, *flags):
    return Service(home, agent.config(home, *flags), env={"LANG": "C.UTF-8"})


def empty(service, settings):
    """Make the home as it was when new, which is much cheaper than starting another service."""
    for entry in service.thread()["queue"]:
        service.call("POST", "/stop", {"turn": entry["turn"]})
    while turn := service.thread()["turn"]:
        service.call("POST", "/stop", {"turn": turn})
    service.call("PATCH", "/settings", {"brain": "none"})
    service.until(
        lambda: all(it["scope"] != "brain" for it in service.call("GET", "/tokens")["tokens"])
    )
    for kind in ("watches", "memory", "artifacts", "gaps", "tokens"):
        for record in service.call("GET", f"/{kind}")[kind]:
            service.call("DELETE", f"/{kind}/{record['id']}")
    with closing(sqlite3.connect(service.home / "cognix.db")) as db, db:
        for table in ("messages", "actions", "spend", "subjects", "state"):
            db.execute(f"DELETE FROM copilot_{table}")
        db.execute("INSERT INTO copilot_history (copilot_history) VALUES ('delete-all')")
    for file in ("fake.jsonl", "terminal-history"):
        (service.home / file).unlink(missing_ok=True)
    service.call("PATCH", "/settings", settings)


@pytest.fixture(scope="session")
def _shared(tmp_path_factory):
    with service_in(tmp_path_factory.mktemp("terminal")) as service:
        yield service, service.call("GET", "/settings")


@pytest.fixture
def service(request, tmp_path):
    """An empty thread, with the fake agent as its brain.

    Tests share it. Parametrise it with the agent's flags, or with none, to have one of your own.
    """
    if hasattr(request, "param"):
        with service_in(tmp_path / "home", *request.param) as service:
            yield service
    else:
        service, settings = request.getfixturevalue("_shared")
        yield service
        empty(service, settings)


@pytest.fixture
def terminal(service, tmp_path):
    with ExitStack() as stack:

        def run(*arguments, **env):
            env = {**service.env, "TERM": "xterm-256color", **env}
            return stack.enter_context(Terminal([*COGNIX, *arguments], env, tmp_path))

        yield run


@pytest.fixture
def chat(terminal):
    chat = terminal()
    chat.ready()
    return chat


@pytest.fixture
def spawn(service, tmp_path):
    with ExitStack() as stack:

        def run(*arguments, **env):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = subprocess.Popen(
                [*COGNIX, *arguments], env=service.env | env, cwd=tmp_path, text=True, **pipes
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield run


@pytest.fixture
def shell(spawn):
    """Run a command to its end; give its status, output and errors."""

    def run(*arguments, stdin=b"", **env):
        process = spawn(*arguments, **env)
        process.stdin.buffer.write(stdin)
        out, err = process.communicate(timeout=PATIENCE)
        return process.returncode, out, err

    return run
