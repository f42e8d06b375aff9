"""The three ways to play a job on Claude Code. Every setting that is changed is here."""

import contextlib
import json
import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

import _harness as harness
from _peers.install import _once, _run, _venv
from attrs import define

from cognix._brains.probe.stage import dead_end, temporary_folder
from cognix._process import bare_environment
from cognix.plugin import JsonObject
from cognix.testing import ModelRequest, ScriptedModel
from tests.support.gitea import Gitea
from tests.support.servers import free_port, serving

from . import by_cognix, by_mcp, by_shell, through_cognix
from .catalogue import LOG, LOG_NAME, TABLE_NAME, Job
from .player import Player

FASTMCP, CONVERTER = "fastmcp==4.2.12", "swagger2openapi@7.0.8"
_SHELL_HINT = "Gitea's API is at $GITEA, and its token is in $TOKEN."
_FLAGS = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--permission-mode=manual",
    "--permission-prompt-tool=stdio",
)


@define
class Played:
    requests: list[ModelRequest]
    approvals: int
    seconds: float
    answer: object
    table: bytes | None
    undo: Callable[[], int] | None = None


Way = Callable[[Job], contextlib.AbstractContextManager[Played]]


@contextlib.contextmanager
def cognix(gitea: Gitea, path: str, job: Job) -> Iterator[Played]:
    with _stage(by_cognix, job, path) as (owner, player):
        service = owner.service(allow_unproven=True)
        with through_cognix.connected(service, gitea.origin, gitea.token):
            start = time.perf_counter()
            reply, cards = through_cognix.ask(service, job)
            seconds = time.perf_counter() - start
            files = (service.http.get(f"/files/{it['id']}/content") for it in reply["files"])
            yield Played(
                owner.model.requests + owner.model.asides,
                len(cards),
                seconds,
                player.answer,
                next((it.content for it in files), None),
                lambda: through_cognix.undo(service),
            )


@contextlib.contextmanager
def shell(gitea: Gitea, path: str, job: Job) -> Iterator[Played]:
    with _stage(by_shell, job, path) as (owner, player):
        env = {"GITEA": gitea.url, "TOKEN": gitea.token}
        yield _claude(owner, player, f"{job.request} {_SHELL_HINT}", env)


@contextlib.contextmanager
def mcp(url: str, path: str, job: Job) -> Iterator[Played]:
    config = json.dumps({"mcpServers": {"gitea": {"type": "http", "url": url}}})
    with _stage(by_mcp, job, path) as (owner, player):
        yield _claude(owner, player, job.request, {}, f"--mcp-config={config}")


@contextlib.contextmanager
def mcp_server(gitea: Gitea, prefix: Path) -> Iterator[str]:
    """FastMCP reads only OpenAPI 3, so Gitea's Swagger 2 is converted first."""
    python, converter = _install(prefix)
    with temporary_folder() as name, ScriptedModel() as nowhere:
        folder, port = Path(name), free_port()
        env = bare_environment(folder, os.environ["PATH"]) | dead_end(nowhere.url)
        (folder / "2.json").write_bytes(gitea.api.get(gitea.spec_url).content)
        convert = [converter, "--patch", "--outfile", "3.json", "2.json"]
        subprocess.run(convert, cwd=folder, env=env, check=True)
        argv = [python, "-P", Path(__file__).with_name("mcp_server.py"), "3.json", str(port)]
        env |= {"GITEA": gitea.url, "TOKEN": gitea.token}
        origin = f"http://127.0.0.1:{port}"
        with serving(argv, origin, "/ready", folder / "log", cwd=folder, env=env):
            yield f"{origin}/mcp"


def _install(prefix: Path) -> tuple[Path, Path]:
    def add_converter(folder: Path) -> None:
        _run("npm", "install", "--global", "--ignore-scripts", "--prefix", folder, CONVERTER)

    fastmcp = _once(prefix / "fastmcp", FASTMCP, lambda folder: _venv(folder, FASTMCP))
    converter = _once(prefix / "swagger2openapi", CONVERTER, add_converter)
    return fastmcp / "bin/python", converter / "bin/swagger2openapi"


@contextlib.contextmanager
def _stage(solutions: ModuleType, job: Job, path: str) -> Iterator[tuple[harness.Owner, Player]]:
    player = Player(lambda request: getattr(solutions, job.name)(request.prompt))
    with temporary_folder() as folder, ScriptedModel(player) as model:
        yield harness.Owner(harness.BRAINS["claude"], path, Path(folder).resolve(), model), player


def _claude(
    owner: harness.Owner, player: Player, text: str, env: dict[str, str], *flags: str
) -> Played:
    """One turn. The owner allows each call, and for good where that is offered."""
    (folder := owner.folder / "work").mkdir()
    (folder / LOG_NAME).write_bytes(LOG)
    # Tool search is on by default, but not when the model is at another address, as it is here.
    env = owner.env | env | {"ENABLE_TOOL_SEARCH": "true"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    approvals, start = 0, time.perf_counter()
    with subprocess.Popen([owner.program, *_FLAGS, *flags], env=env, cwd=folder, **pipes) as cli:

        def send(**frame: object) -> None:
            print(json.dumps(frame), file=cli.stdin, flush=True)

        (limit := threading.Timer(harness.TIMEOUT, cli.kill)).start()
        try:
            send(type="user", message={"role": "user", "content": text})
            for frame in map(json.loads, cli.stdout):
                if frame["type"] == "control_request":
                    approvals += 1
                    send(type="control_response", response=_allowed(frame))
                elif frame["type"] == "result":
                    break
            else:
                raise harness.Failure(f"Claude Code ended with no answer to: {text}")
        finally:
            limit.cancel()
        seconds = time.perf_counter() - start
    table = (folder / TABLE_NAME).read_bytes() if (folder / TABLE_NAME).exists() else None
    requests = owner.model.requests + owner.model.asides
    return Played(requests, approvals, seconds, player.answer, table)


def _allowed(frame: JsonObject) -> JsonObject:
    request = frame["request"]
    decision = {
        "behavior": "allow",
        "updatedInput": request["input"],
        "updatedPermissions": request.get("permission_suggestions") or [],
    }
    return {"subtype": "success", "request_id": frame["request_id"], "response": decision}
