"""What the benchmarks share: their options, a throwaway owner, a stopwatch and the report."""

import argparse
import contextlib
import http.client
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import psutil

import cognix
from cognix._brains.probe.stage import dead_end, temporary_folder
from cognix._home.folders import Home
from cognix._plugins import Plugins
from cognix._process import bare_environment
from cognix._store import messages
from cognix._store.database import Store, new_id
from cognix.plugin import Brain, JsonObject
from cognix.testing import ScriptedModel, Service

BRAINS = Plugins.installed().brains
CHECKOUT = Path(__file__).resolve().parents[2]
PINNED = CHECKOUT / ".tools" / "bin"
TIMEOUT = 120
SETTLE_SECONDS = 0.1
"""A pause before each timed turn, so that none pays for the clean-up of the one before."""


class Failure(Exception):
    """What was to be measured did not happen."""


def run(main: Callable[[], int | None]) -> None:
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"Could not measure: {failure}")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parser(description: str | None, *, rounds: int, clis: bool = False) -> argparse.ArgumentParser:
    """`clis` is for a benchmark that runs a real agent CLI."""
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--rounds", type=positive, default=rounds, help="default: %(default)s")
    if clis:
        options.add_argument(
            "--path",
            default=str(PINNED) if PINNED.is_dir() else os.environ.get("PATH", ""),
            help="the only folders to take CLIs from; default: .tools/bin if it exists, else PATH",
        )
    return options


class Owner:
    """An empty HOME, in which one brain's CLI can reach the scripted model and nothing else."""

    def __init__(self, brain: Brain, path: str, folder: Path, model: ScriptedModel) -> None:
        assert brain.probe
        if not (program := shutil.which(brain.command[0], path=path)):
            raise Failure(f"`{brain.command[0]}` is not installed")
        self.program = Path(program).absolute()
        self.brain, self.folder, self.model = brain, folder, model
        node = shutil.which("node")
        folders = [*path.split(os.pathsep), *([str(Path(node).parent)] if node else [])]
        path = os.pathsep.join([*(str(Path(each).absolute()) for each in folders), os.defpath])
        self._bare = bare_environment(folder / "owner", path)
        self._provider = {**dead_end(model.url), **brain.probe.connect(folder / "owner", model.url)}
        self.env = self._bare | self._provider

    def version(self) -> str:
        return subprocess.check_output(
            [self.program, "--version"], env=self.env, text=True
        ).split()[0]

    def service(self, *, allow_unproven: bool) -> Service:
        brains: JsonObject = {name: {"command": ["left-out-of-this-run"]} for name in BRAINS}
        brains[self.brain.name] = {"env": self._provider, "allow_unproven": allow_unproven}
        config = {"brain": self.brain.name, "brains": brains}
        return Service(self.folder / "cognix", config, env=self._bare, timeout=TIMEOUT)


@contextlib.contextmanager
def new_owner(brain: Brain, path: str) -> Iterator[Owner]:
    if not brain.probe:
        raise Failure("no probe, so it cannot be pointed at the scripted model")
    with temporary_folder() as folder, ScriptedModel() as model:
        yield Owner(brain, path, Path(folder).resolve(), model)


def fill_thread(service: Service, texts: Iterable[str]) -> None:
    """Give a service that has not started a history, in which owner and assistant alternate."""
    with (
        contextlib.closing(Store(Home.at(service.home).database)) as store,
        store.transaction() as tx,
    ):
        for number, text in enumerate(texts):
            message = messages.Message(
                id=new_id("m"),
                role="assistant" if number % 2 else "owner",
                text=text,
                turn=f"t_{number // 2}",
                created_at=tx.now,
                outcome="completed" if number % 2 else None,
            )
            messages.add(tx, message)


def connect(service: Service) -> http.client.HTTPConnection:
    """The standard library's client, since httpx2 would add its own millisecond to a figure."""
    connection = http.client.HTTPConnection(urlsplit(service.url).netloc, timeout=TIMEOUT)
    connection.connect()
    return connection


def since(start: float) -> float:
    """Milliseconds."""
    return (time.perf_counter() - start) * 1000


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return since(start)


def time_to_text(service: Service, text: str) -> float:
    """Send a message and give the time to its first text. The turn may still be running."""
    for elapsed, event, data in _follow(service, "/messages", {"text": text}):
        if event == "message.text" and data["field"] == "text":
            return elapsed
    raise Failure(f"no text came: {service.thread()['messages'][-1]['reason']}")


def time_to_stop(service: Service) -> float:
    """Stop the running turn and give the time until the thread is idle."""
    *_, (elapsed, _, _) = _follow(service, "/stop", {"turn": service.thread()["turn"]})
    return elapsed


def timed_turn(service: Service, text: str) -> float:
    """One whole turn, which must end with the scripted model's answer; the time to first text."""
    elapsed = time_to_text(service, text)
    expect(service, "completed", "OK")
    return elapsed


def expect(service: Service, outcome: str, text: str) -> None:
    """Wait for the turn to end, and check how it did."""
    reply = service.reply(service.thread()["messages"][-1]["turn"])
    if (reply["outcome"], reply["text"].strip()) != (outcome, text):
        raise Failure(f"the turn was {reply['outcome']} with {reply['text']!r}: {reply['reason']}")


def _follow(
    service: Service, route: str, body: JsonObject
) -> Iterator[tuple[float, str, JsonObject]]:
    """POST beside an open event stream. Gives each event and its time, until the turn is over."""
    headers = {"Authorization": f"Bearer {service.token}", "Content-Type": "application/json"}
    with contextlib.closing(connect(service)) as feed, contextlib.closing(connect(service)) as post:
        feed.request("GET", "/api/copilot/events", headers=headers)
        with feed.getresponse() as lines:
            time.sleep(SETTLE_SECONDS)
            start, event = time.perf_counter(), ""
            post.request("POST", f"/api/copilot{route}", json.dumps(body).encode(), headers)
            while (line := lines.readline()) and (elapsed := since(start)) < TIMEOUT * 1000:
                field, _, value = line.decode().strip().partition(": ")
                if field == "event":
                    event = value
                elif field == "data":
                    yield elapsed, event, (data := json.loads(value))
                    if event == "turn.changed" and data["state"] != "working":
                        return
    raise Failure(f"the turn did not end within {TIMEOUT} s of POST {route}")


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def verdict(met: bool | None) -> str:
    return {True: "met", False: "**missed**", None: ""}[met]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Markdown, each row as soon as it is known."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        cells = (" ".join(cell.split()).replace("|", "\\|") for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return (
        f"Cognix {cognix.__version__}, Python {platform.python_version()}, {platform.system()}, "
        f"{psutil.cpu_count()} cores of {next(names, platform.machine())}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"load {psutil.getloadavg()[0]:.1f} at the start"
    )
