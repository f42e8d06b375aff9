"""Each feature through each interface, on a small input and on one ten times as large.

    python contrib/benchmarks/growth.py [FEATURE | INTERFACE ...]

Each run has a new `cognix serve`, whose brain is the fake agent of the tests. The page is real
Chromium from PATH, and Telegram is the tests' emulator. It needs Linux.

Wall     from the owner's act until its result is shown
Service  its own CPU time, without that of its children or of the requests for /health
Client   the CPU time of the commands, the page's thread or the HTTP client
Peak     resident memory, of the service and of the largest command
/health  its longest wait during the large run, against its median just before. Another process
         asks every 10 ms. On a busy machine this and Wall are noise.

The second table is the one in docs/measurements.md: the large run's wall time and its ratio, then
the worst of the interfaces. A figure in bold misses its goal, and the exit status is then 1.
"""

import statistics
import sys

import _harness as harness
import attrs

sys.path.append(str(harness.CHECKOUT))

from _growth.features import FEATURES
from _growth.interfaces import Command, Http, Page, Telegram
from _growth.meter import Cost
from _growth.stage import Shared, Stage

INTERFACES = {Command: "Command", Http: "HTTP", Page: "Page", Telegram: "Telegram"}
MOST_GROWTH, LONGEST_WAIT = 12, 25


def measure(shared, feature, interface, rounds):
    """The small and the large cost: of each figure, the median of the interleaved rounds."""
    runs = {feature.sizes[interface] * times: [] for times in (1, 10)}
    for _ in range(rounds):
        for size, costs in runs.items():
            with Stage(shared, interface) as stage:
                feature.run(stage, size)
            costs.append(stage.cost)
    return [median(costs) for costs in runs.values()]


def median(costs):
    columns = ([getattr(it, field.name) for it in costs] for field in attrs.fields(Cost))
    return Cost(*(it[0] and statistics.median_low(it) for it in columns))


def against(figure, goal):
    text = f"{figure:.1f}×" if figure < 20 else f"{figure:.0f}×"
    return f"**{text}**" if figure > goal else text


def in_full(small, large):
    def seconds(name):
        a, b = getattr(small, name), getattr(large, name)
        return f"{a:.3f} → {b:.3f} s, {against(b / a, MOST_GROWTH)}" if a else ""

    def peak(name):
        a, b = getattr(small, name), getattr(large, name)
        return f"{a:.0f} → {b:.0f} MB" if a else ""

    return [
        *map(seconds, ["wall", "service", "client"]),
        *map(peak, ["service_peak", "client_peak"]),
        f"{large.longest_health * 1000:.0f} ms, {against(large.wait, LONGEST_WAIT)}",
        large.note and f"{small.note} → {large.note}",
    ]


def in_brief(feature, pairs):
    def cell(small, large):
        return f"{float(f'{large.wall:.2g}'):g} s, {against(large.wall / small.wall, MOST_GROWTH)}"

    larges = [large for _, large in pairs.values()]
    return [
        feature.large,
        *(cell(*pairs[it]) if it in pairs else "" for it in INTERFACES),
        against(max(large.cpu / small.cpu for small, large in pairs.values()), MOST_GROWTH),
        f"{max(max(it.service_peak, it.client_peak or 0) for it in larges):.0f}",
        against(max(it.wait for it in larges), LONGEST_WAIT),
    ]


def main():
    features, interfaces = (
        {it.name: it for it in FEATURES},
        [it.__name__.lower() for it in INTERFACES],
    )
    parser = harness.parser(__doc__, rounds=1)
    parser.add_argument("names", nargs="*", help=f"any of: {' '.join([*features, *interfaces])}")
    options = parser.parse_args()
    if unknown := set(options.names) - {*features, *interfaces}:
        parser.error(f"not a feature or an interface: {', '.join(sorted(unknown))}")
    chosen = [features[it] for it in options.names if it in features] or FEATURES
    ways = [it for it in INTERFACES if it.__name__.lower() in options.names] or INTERFACES
    results = {}

    def rows():
        for feature in chosen:
            for interface in (it for it in feature.sizes if it in ways):
                pair = measure(shared, feature, interface, options.rounds)
                results.setdefault(feature.name, {})[interface] = pair
                yield [feature.name, INTERFACES[interface], *in_full(*pair)]

    print(harness.machine(), end="\n\n")
    with Shared() as shared:
        header = "Feature", "Through", "Wall", "Service", "Client", "Service's peak"
        harness.print_table([*header, "Command's peak", "`/health`", "Also"], rows())
    print()
    brief = [in_brief(features[name], pairs) for name, pairs in results.items()]
    harness.print_table(["Large input", *INTERFACES.values(), "CPU", "Peak MB", "`/health`"], brief)
    return int(any("**" in cell for row in brief for cell in row))


if __name__ == "__main__":
    harness.run(main)
