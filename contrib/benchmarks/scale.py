"""What a thread of 100,000 messages costs, against one of 1,000. Rounds are interleaved."""

import contextlib
import statistics
import time
from collections import defaultdict

import bench

from cognix._driver import prompts
from cognix._home import Home
from cognix._store import messages
from cognix._store.database import Store, new_id
from cognix._store.messages import Message

SIZES = (1000, 100_000)


def fill(home, count):
    home.create()
    with contextlib.closing(Store(home.database)) as store, store.transaction() as tx:
        for number in range(count):
            role = ("owner", "assistant")[number % 2]
            message = Message(
                id=new_id("m"),
                role=role,
                text=f"Message {number} of a long thread, on topic{number % 997}. " * 6,
                turn=f"t_{number // 2}",
                created_at=tx.now,
                outcome="completed" if role == "assistant" else None,
            )
            messages.add(tx, message)


def timed(work):
    start = time.perf_counter()
    work()
    return bench.since(start)


def one_round(service, times):
    times["Start-up"].append(timed(service.start))
    try:
        bench.timed_turn(service, "Warm up")
        for _ in range(5):
            times["The latest page"].append(timed(lambda: service.call("GET", "/thread")))
            times["A new turn, to its first text"].append(bench.timed_turn(service, "Hello"))
    finally:
        service.stop()
    with contextlib.closing(Store(Home.at(service.home).database)) as store:
        for _ in range(5):
            times["The recap for a new brain"].append(
                timed(lambda: prompts.summary_request(store, 0))
            )


def main():
    options = bench.parser(__doc__, rounds=10).parse_args()
    print(bench.machine())
    services, times = {}, {size: defaultdict(list) for size in SIZES}
    with contextlib.ExitStack() as stack:
        for size in SIZES:
            owner = stack.enter_context(bench.new_owner(bench.BRAINS["claude"], options.path))
            services[size] = owner.service(allow_unproven=True)
            fill(Home.at(services[size].home), size)
        for _ in range(options.rounds):
            for size, service in services.items():
                one_round(service, times[size])
    rows = []
    for name in times[SIZES[0]]:
        short, long = (statistics.median(times[size][name]) for size in SIZES)
        rows.append((name, f"{short:.1f} ms", f"{long:.1f} ms", f"{long / short:.2f}×"))
    bench.print_table(["Measure", "1,000", "100,000", "Ratio (at most 1.2×)"], rows)


if __name__ == "__main__":
    main()
