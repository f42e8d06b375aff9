"""How fast the watch engine is: from a feed event to a client, and under a flood of events.

This file is also the plugin that the service loads for it: a host whose feed is a pipe, and a
bare route that inserts one row and sends it, to measure beside the engine.
"""

import contextlib
import json
import os
import socket
import sqlite3
import statistics
import tempfile
import time
from pathlib import Path

import psutil
import trio
from starlette.responses import StreamingResponse
from starlette.routing import Route

from cognix.plugin import Attachment, Host, HostKind, Report, hookimpl

WATCHES, EVENTS, AGENTS = 1000, 100_000, 20_000
BATCH_BYTES = 4096
STATES = {"waiting": "problem", "finished": "news", "failed": "problem"}


async def lines_from(name):
    """Batches of lines, as they arrive on a socket in the home."""
    stream, rest = await trio.open_unix_socket(Path(os.environ["COGNIX_HOME"], name)), b""
    async for data in stream:
        for start in range(0, len(data), BATCH_BYTES):
            *lines, rest = (rest + data[start : start + BATCH_BYTES]).split(b"\n")
            yield [line.decode() for line in lines]


async def follow(cursor, publish):
    await publish([], cursor)
    async for lines in lines_from("feed"):
        reports = []
        for number, name, state in map(str.split, lines):
            text, kind, tone = f"{name} is {state}", f"agent.{state}", STATES[state]
            reports.append(
                Report(
                    subject=name, name=name, state=state, text=text, kind=kind, tone=tone, id=number
                )
            )
        if reports:
            await publish(reports, reports[-1].id)


async def bare(request):
    async def rows():
        with contextlib.closing(sqlite3.connect(Path(os.environ["COGNIX_HOME"], "bare.db"))) as db:
            db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (x)")
            yield ": ready\n\n"
            async for lines in lines_from("bare"):
                for line in lines:
                    with db:
                        db.execute("INSERT INTO t VALUES (?)", (line,))
                    yield f"event: message.added\ndata: {json.dumps(line)}\n\n"

    return StreamingResponse(rows(), media_type="text/event-stream")


@hookimpl
def cognix_hosts():
    host = Host(
        title="a pipe", feed=follow, attach=lambda _: Attachment(routes=[Route("/bare", bare)])
    )
    return [HostKind(name="pipe", open=lambda config: host)]


@contextlib.contextmanager
def running():
    from cognix.testing import Service

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        home, info = Path(folder), Path(folder, "bench-0.dist-info")
        info.mkdir()
        (info / "METADATA").write_text("Name: bench\nVersion: 0\n")
        (info / "entry_points.txt").write_text("[cognix]\nbench = watches\n")
        listeners = {
            name: stack.enter_context(socket.create_server(str(home / name), family=socket.AF_UNIX))
            for name in ("feed", "bare")
        }
        env = {"PYTHONPATH": os.pathsep.join([folder, str(Path(__file__).resolve().parent)])}
        config = {"brain": "none", "host": {"kind": "pipe"}}
        yield stack.enter_context(Service(home, config, env=env)), listeners


def latency(rounds):
    import bench

    with running() as (service, listeners), contextlib.ExitStack() as stack:
        service.call("POST", "/watches", {"kind": "agent.waiting"})
        ends, times = {}, {"feed": [], "bare": []}
        for name, route in [("feed", "/events"), ("bare", "/pipe/bare")]:
            client = stack.enter_context(contextlib.closing(bench.connect(service)))
            client.request(
                "GET", f"/api/copilot{route}", headers={"Authorization": f"Bearer {service.token}"}
            )
            ends[name] = client.getresponse(), stack.enter_context(listeners[name].accept()[0])
        for number in range(rounds):
            service.call("POST", "/presence")  # so that each event makes a notice of its own
            for name, (stream, pipe) in ends.items():
                time.sleep(0.02)
                start = time.perf_counter()
                pipe.sendall(f"{number} a{number} waiting\n".encode())
                while stream.readline() != b"event: message.added\n":
                    pass
                times[name].append(bench.since(start))
    return statistics.median(times["feed"]), statistics.median(times["bare"])


def flood():
    """Events a second, and the service's memory after each fifth of them."""
    kinds = list(STATES)
    with running() as (service, listeners):
        for number in range(WATCHES):
            service.call(
                "POST", "/watches", {"kind": f"agent.{kinds[number % 3]}", "name": f"a{number}"}
            )
        memory, start = [], time.perf_counter()
        with listeners["feed"].accept()[0] as pipe:
            for first in range(0, EVENTS, EVENTS // 5):
                numbers = range(first, first + EVENTS // 5)
                # Half of the events are about a watched agent, and each of those is wanted.
                agents = (n // 2 % WATCHES if n % 2 else WATCHES + n % AGENTS for n in numbers)
                pairs = zip(numbers, agents, strict=True)
                pipe.sendall("".join(f"{n} a{a} {kinds[a % 3]}\n" for n, a in pairs).encode())
                service.until(lambda last=numbers[-1]: cursor_of(service) == str(last))
                memory.append(psutil.Process(service.pid).memory_info().rss / 1e6)
        return EVENTS / (time.perf_counter() - start), memory


def cursor_of(service):
    with contextlib.closing(sqlite3.connect(service.home / "cognix.db")) as db:
        [(value,)] = db.execute("SELECT value FROM copilot_state WHERE key = 'feed'")
    return json.loads(value)["pipe"]


def main():
    import bench

    options = bench.parser(__doc__, rounds=200).parse_args()
    print(bench.machine())
    ours, theirs = latency(options.rounds)
    rate, memory = flood()
    rows = [
        (
            "Feed event to client",
            f"{ours / theirs:.1f}× the bare loop ({ours:.2f} ms against {theirs:.2f})",
            "at most 3×",
        ),
        (f"{WATCHES:,} watches, {EVENTS:,} events", f"{rate:,.0f} a second", "2,000"),
        ("Memory after each fifth", ", ".join(f"{mb:.1f}" for mb in memory) + " MB", "flat"),
    ]
    bench.print_table(["Measure", "Result", "Target"], rows)


if __name__ == "__main__":
    main()
