"""How fast watches are: on a feed, behind a real Gitea's webhook, and on many long lists.

    python contrib/benchmarks/watches.py [feed] [webhook] [scale]

feed     from an event to a client, in rounds interleaved with a bare loop that inserts one row,
         synced as a notice is, and sends it from the same server. Then a flood of events, of which
         half are wanted
webhook  from an issue's POST to a real Gitea that has 200, to its notice at a client
scale    200 `items` watches, half with a filter, follow 10 lists of 1,000. Each must tell of one
         new item at each poll
"""

import contextlib
import json
import os
import socket
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import _harness as harness
import psutil
from _item_watches import scale, webhook
from _pipe_host import STATES

from cognix.testing import Service

WATCHES, EVENTS, AGENTS = 1000, 100_000, 20_000


@contextlib.contextmanager
def running() -> Iterator[tuple[Service, dict[str, socket.socket]]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        home, info = Path(folder), Path(folder, "bench-0.dist-info")
        info.mkdir()
        (info / "METADATA").write_text("Name: bench\nVersion: 0\n")
        (info / "entry_points.txt").write_text("[cognix]\nbench = _pipe_host\n")
        listeners = {
            name: stack.enter_context(socket.create_server(str(home / name), family=socket.AF_UNIX))
            for name in ("feed", "bare")
        }
        env = {"PYTHONPATH": os.pathsep.join([folder, str(Path(__file__).resolve().parent)])}
        config = {"brain": "none", "host": {"kind": "pipe"}}
        yield stack.enter_context(Service(home, config, env=env)), listeners


def latency(rounds: int) -> tuple[float, float]:
    with running() as (service, listeners), contextlib.ExitStack() as stack:
        service.call("POST", "/watches", {"kind": "agent.waiting"})
        ends, times = {}, defaultdict[str, list[float]](list)
        for name, route in [("feed", "/events"), ("bare", "/pipe/bare")]:
            client = stack.enter_context(contextlib.closing(harness.connect(service)))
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
                times[name].append(harness.since(start))
    return statistics.median(times["feed"]), statistics.median(times["bare"])


def flood() -> tuple[float, list[float]]:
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
                service.until(partial(has_read, service, numbers[-1]))
                memory.append(psutil.Process(service.pid).memory_info().rss / 1e6)
        return EVENTS / (time.perf_counter() - start), memory


def has_read(service: Service, number: int) -> bool:
    with contextlib.closing(sqlite3.connect(service.home / "cognix.db")) as db:
        [(value,)] = db.execute("SELECT value FROM copilot_state WHERE key = 'feed'")
    return bool(json.loads(value)["pipe"] == str(number))


def feed(rounds: int) -> Iterator[Sequence[str]]:
    ours, theirs = latency(rounds)
    ratio = f"{ours / theirs:.1f}× the bare loop ({ours:.2f} ms against {theirs:.2f})"
    yield "Feed event to client", ratio, "at most 3×"
    rate, memory = flood()
    yield f"{WATCHES:,} watches, {EVENTS:,} events", f"{rate:,.0f} a second", "2,000"
    yield "Memory after each fifth", ", ".join(f"{mb:.1f}" for mb in memory) + " MB", "flat"


def main() -> None:
    parser = harness.parser(__doc__, rounds=200)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--lists", type=harness.positive, default=10, help="default: %(default)s")
    options = parser.parse_args()
    parts = {
        "feed": feed(options.rounds),
        "webhook": webhook(max(options.rounds // 10, 1)),
        "scale": scale(options.lists),
    }
    if options.parts - parts.keys():
        parser.error(f"the parts are {', '.join(parts)}")
    print(harness.machine(), end="\n\n")
    rows = (row for name in options.parts or parts for row in parts[name])
    harness.print_table(["Measure", "Result", "Target"], rows)


if __name__ == "__main__":
    harness.run(main)
