"""What Cognix adds to Claude Code, against a scripted model that answers at once.

    python contrib/benchmarks/overhead.py

It needs the `test` extra and no account. The exit status is 1 if a target is missed.

Each round times the first text from three sides, in an order that rotates: Cognix, from
POST /messages to `message.text` on an open event stream; the bare CLI, with the same locked launch
and the same history, over its pipes; and a fresh `claude -p` as installed. The gate is timed in
this process, on a real database, as `docs_search` through the actors against the tool alone.
"""

import contextlib
import itertools
import json
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

import _harness as harness
import psutil
import trio

from cognix._brains.instructions import OWNER_WRITES
from cognix._home.config import BrainConfig, Config
from cognix._home.folders import Home
from cognix._mail.driver import Answer
from cognix._mail.gate import Invoke
from cognix._mail.thread import Submit
from cognix._plugins import Plugins
from cognix._service.runtime import Runtime
from cognix._store.database import Store
from cognix.plugin import Call, Ended, Launch, Ready, Send, Session, Signal, Text
from cognix.testing import Say, Service, Stall

Row = tuple[str, str, str, bool | None]
"""What was measured, the figure, its target, and whether that is met."""

CLAUDE = harness.BRAINS["claude"]
QUESTION = "Hello"
TOOL, ARGUMENTS = "docs_search", {"query": "how do I undo an action"}
CALLS_PER_TURN = 5
IDLE_SECONDS = 10
WARM_UP_ROUNDS = 2


def idle(service: Service) -> Iterator[Row]:
    process = psutil.Process(service.pid)
    time.sleep(5)  # it indexes the manual, soon after its start
    woken, busy = process.num_ctx_switches().voluntary, sum(process.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    woken = process.num_ctx_switches().voluntary - woken
    busy = (sum(process.cpu_times()[:2]) - busy) * 1000
    memory = process.memory_info().rss / 1e6
    yield "Resident memory before a brain starts", f"{memory:.1f} MB", "under 65 MB", memory < 65
    figure = f"{woken} wake-ups, {busy:.0f} ms of CPU"
    yield f"Idle for {IDLE_SECONDS} s", figure, "under 5 and 20 ms", woken < 5 and busy < 20


@contextlib.contextmanager
def running(
    argv: Sequence[str], env: Mapping[str, str], cwd: Path, stdin: int, seconds: float
) -> Iterator[subprocess.Popen[str]]:
    """A process that is killed on the way out, or after `seconds`, so that no read can hang."""
    cwd.mkdir(exist_ok=True)
    with subprocess.Popen(
        argv, env=env, cwd=cwd, stdin=stdin, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        watchdog = threading.Timer(seconds, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


class Bare:
    """A warm CLI with nothing between its pipes and the clock but its wire."""

    def __init__(self, launch: Launch, process: subprocess.Popen[str]) -> None:
        assert process.stdin
        assert process.stdout
        self._wire, self._input, self._output = launch.wire, process.stdin, process.stdout
        self._until(Ready, self._wire.open())

    def turn(self) -> float:
        time.sleep(harness.SETTLE_SECONDS)
        start = time.perf_counter()
        self._until(Text, self._wire.prompt(OWNER_WRITES + QUESTION))
        elapsed = harness.since(start)
        self._until(Ended, ())
        return elapsed

    def _until(self, wanted: type, signals: Iterable[Signal]) -> None:
        while True:
            for signal in list(signals):
                if isinstance(signal, wanted):
                    return
                if isinstance(signal, Ended):
                    raise harness.Failure(f"the bare CLI gave no text: {signal}")
                if isinstance(signal, Send):
                    self._input.write(json.dumps(signal.frame) + "\n")
                    self._input.flush()
            if not (line := self._output.readline()):
                raise harness.Failure("the bare CLI exited")
            signals = self._wire.receive(json.loads(line))


def twin_session(owner: harness.Owner, service: Service) -> Session:
    """The session of the service's own warm CLI, in other folders."""
    scratch = Home.at(service.home).brains_dir / CLAUDE.name / "scratch"
    server = json.loads((scratch / "mcp-config").read_text())["mcpServers"]["cognix"]
    (root := owner.folder / "bare").mkdir()
    return Session(
        command=CLAUDE.command,
        env=owner.env,
        cwd=root / "work",
        scratch=root,
        keep=root,
        instructions=(scratch / "system-prompt-file").read_text(encoding="utf-8"),
        mcp_url=server["url"],
        mcp_token=server["headers"]["Authorization"].removeprefix("Bearer "),
        tools=[name.removeprefix("mcp__cognix__") for name in owner.model.requests[0].tools],
    )


def fresh_turn(owner: harness.Owner) -> float:
    flags = ["--output-format=stream-json", "--verbose", "--include-partial-messages"]
    argv, cwd = [*CLAUDE.command, "-p", QUESTION, *flags], owner.folder / "fresh"
    time.sleep(harness.SETTLE_SECONDS)
    start = time.perf_counter()
    with running(argv, owner.env, cwd, subprocess.DEVNULL, harness.TIMEOUT) as process:
        assert process.stdout
        texts = [harness.since(start) for line in process.stdout if '"text_delta"' in line]
    if not texts:
        raise harness.Failure("`claude -p` gave no text")
    return texts[0]


def turns(owner: harness.Owner, service: Service, session: Session, rounds: int) -> Iterator[Row]:
    """The service has had one turn already, so the bare CLI begins with one too."""
    launch, requests = CLAUDE.launch(session), owner.model.requests
    times, sizes = defaultdict[str, list[float]](list), dict[str, int]()
    seconds = harness.TIMEOUT + 10 * rounds
    with running(launch.argv, launch.env, session.cwd, subprocess.PIPE, seconds) as process:
        sides: dict[str, Callable[[], float]] = {
            "ours": lambda: harness.timed_turn(service, QUESTION),
            "bare": Bare(launch, process).turn,
            "fresh": lambda: fresh_turn(owner),
        }
        sides["bare"]()
        orders = itertools.cycle(itertools.permutations(sides))
        for side in itertools.chain(*itertools.islice(orders, WARM_UP_ROUNDS + rounds)):
            times[side].append(sides[side]())
            sizes[side] = requests[-1].size
    if abs(sizes["ours"] / sizes["bare"] - 1) > 0.02:
        raise harness.Failure(f"the two warm sides did not send the model the same: {sizes}")

    ours, bare, fresh = (median(times[side][WARM_UP_ROUNDS:]) for side in sides)
    figure = f"{ours - bare:+.1f} ms ({ours:.1f} against {bare:.1f})"
    yield "Warm first text, against the bare warm CLI", figure, "at most +10 ms", ours <= bare + 10
    figure = f"{fresh / ours:.1f}× sooner ({ours:.1f} ms against {fresh:.0f})"
    yield "Warm first text, against a fresh `claude -p`", figure, "at least 5×", fresh >= 5 * ours
    small, large = requests[0].size, sizes["fresh"]
    figure = f"1/{large / small:.1f} ({small / 1000:.1f} kB against {large / 1000:.1f})"
    yield "First request, against a fresh `claude -p`", figure, "at most 1/5", large >= 5 * small


def mcp(owner: harness.Owner, service: Service, session: Session, rounds: int) -> Row:
    """Call the tool as the CLI does, while the model holds a turn open."""
    params = {"name": TOOL, "arguments": ARGUMENTS}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {
        "Authorization": f"Bearer {session.mcp_token}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
    }
    times = []
    with contextlib.closing(harness.connect(service)) as connection:
        for _ in range(1 + rounds):
            owner.model.script([Say("Wait."), stall := Stall()])
            harness.time_to_text(service, QUESTION)
            for _ in range(CALLS_PER_TURN):
                start = time.perf_counter()
                connection.request("POST", "/mcp", body.encode(), headers)
                answer = connection.getresponse().read()
                times.append(harness.since(start))
                if json.loads(answer).get("result", {"isError": True}).get("isError"):
                    raise harness.Failure(f"the MCP call failed: {answer!r}")
            stall.release()
            harness.expect(service, "completed", "Wait.")
    figure = f"{median(times[CALLS_PER_TURN:]):.1f} ms"
    return "The same call over MCP, whole round trip", figure, "", None


async def gate(home: Home, rounds: int) -> Row:
    """The real thread and gate, with this function in the driver's place."""
    home.create()
    unused = BrainConfig(command=(sys.executable,), allow_unproven=True)
    config = Config(brain=CLAUDE.name, brains={CLAUDE.name: unused})
    gated, direct = [], []
    with contextlib.closing(Store(home.database)) as store:
        runtime = Runtime(home, config, Plugins.installed(), store, "http://127.0.0.1")
        principal, tool = runtime.tokens.issue(CLAUDE.name, 60), runtime.toolbox.find(TOOL).tool
        async with trio.open_nursery() as actors:
            actors.start_soon(runtime.actors()["thread"])
            actors.start_soon(runtime.actors()["gate"])
            for _ in range(1 + rounds):
                await Submit(QUESTION, enqueue=True).ask(runtime.thread)
                order = await anext(m async for m in runtime.driver if isinstance(m, Answer))
                principal.turn = order.turn
                for _ in range(CALLS_PER_TURN):
                    start = time.perf_counter()
                    answer = await Invoke(principal, TOOL, ARGUMENTS).ask(runtime.gate)
                    gated.append(harness.since(start))
                    start = time.perf_counter()
                    result = await tool.run(Call(ARGUMENTS))
                    direct.append(harness.since(start))
                    if answer.is_error or not result.sources:
                        raise harness.Failure(f"the search found nothing: {answer.text}")
                order.reply.give(Ended("completed"))
            actors.cancel_scope.cancel()
    through, alone = median(gated[CALLS_PER_TURN:]), median(direct[CALLS_PER_TURN:])
    figure = f"{through - alone:+.1f} ms ({through:.1f} against {alone:.1f})"
    return "The gate, on a class 0 call", figure, "under +5 ms", through < alone + 5


def main() -> int:
    options = harness.parser(__doc__, rounds=30, clis=True).parse_args()
    machine, rounds = harness.machine(), options.rounds
    with harness.new_owner(CLAUDE, options.path) as owner:
        version = owner.version()
        with owner.service(allow_unproven=True) as service:
            rows = list(idle(service))
            harness.timed_turn(service, QUESTION)
            session = twin_session(owner, service)
            rows += turns(owner, service, session, rounds)
            rows.append(trio.run(gate, Home.at(owner.folder / "gate"), rounds))
            rows.append(mcp(owner, service, session, rounds))
    print(f"Claude Code {version}, {machine}; medians of {rounds} rounds.\n")
    table = [(*cells, harness.verdict(met)) for *cells, met in rows]
    harness.print_table(["Measure", "Result", "Target", "Verdict"], table)
    return 1 if any(met is False for *_, met in rows) else 0


if __name__ == "__main__":
    harness.run(main)
