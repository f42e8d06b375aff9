"""What a thread of 100,000 messages costs, against one of 1,000. Rounds are interleaved.

python contrib/benchmarks/long_thread.py
"""

import contextlib
import statistics
from collections import defaultdict

import _harness as harness

from cognix._driver import prompts
from cognix._home.folders import Home
from cognix._store.database import Store
from cognix.testing import Service

SIZES = (1000, 100_000)


def text(number: int) -> str:
    return f"Message {number} of a long thread, on topic{number % 997}. " * 6


def one_round(service: Service, times: dict[str, list[float]]) -> None:
    times["Start-up"].append(harness.timed(service.start))
    try:
        harness.timed_turn(service, "Warm up")
        for _ in range(5):
            times["The latest page"].append(harness.timed(lambda: service.call("GET", "/thread")))
            times["A new turn, to its first text"].append(harness.timed_turn(service, "Hello"))
    finally:
        service.stop()
    with contextlib.closing(Store(Home.at(service.home).database)) as store:
        for _ in range(5):
            times["The recap for a new brain"].append(
                harness.timed(lambda: prompts.summary_request(store, 0))
            )


def main() -> None:
    options = harness.parser(__doc__, rounds=10, clis=True).parse_args()
    print(harness.machine(), end="\n\n")
    services, times = {}, {size: defaultdict[str, list[float]](list) for size in SIZES}
    with contextlib.ExitStack() as stack:
        for size in SIZES:
            owner = stack.enter_context(harness.new_owner(harness.BRAINS["claude"], options.path))
            services[size] = owner.service(allow_unproven=True)
            harness.fill_thread(services[size], map(text, range(size)))
        for _ in range(options.rounds):
            for size, service in services.items():
                one_round(service, times[size])
    rows = []
    for name in times[SIZES[0]]:
        short, long = (statistics.median(times[size][name]) for size in SIZES)
        rows.append((name, f"{short:.1f} ms", f"{long:.1f} ms", f"{long / short:.2f}×"))
    harness.print_table(["Measure", "1,000", "100,000", "Ratio (at most 1.2×)"], rows)


if __name__ == "__main__":
    harness.run(main)
