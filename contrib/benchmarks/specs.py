"""How much of each real spec works with the classes that `cognix connect` drafts.

    python contrib/benchmarks/specs.py ../shared/data/specs/*.gz

A file's name, up to its first dot, names the app. README.md says where to get the specs.
"""

import argparse
from pathlib import Path

from _undo_figure import figure
from api_search import REQUESTS, ask, load

from cognix.plugin import Risk
from cognix_plugins.hosts.openapi.calls.request import why_not_callable
from cognix_plugins.hosts.openapi.drafting import draft
from cognix_plugins.hosts.openapi.spec.operations import Spec

HELD_OUT = {"firefly", "kubernetes"}
"""The ranking was not tuned on these apps' requests."""
COLUMNS = (
    "Can be called",
    "GETs open",
    "Edits with Undo",
    "Top five, tuned on",
    "Top five, held out",
)

Share = tuple[int, int]


def measure(name: str, spec: Spec) -> list[Share]:
    can_be_called = sum(not why_not_callable(it) for it in spec.operations)
    gets = [it.risk for it in draft.guess(spec.operations) if it.operation.method == "GET"]
    answers = ask(name, spec) if (REQUESTS / f"{name}.tsv").exists() else []
    found = sum(it.is_in_top(5) for it in answers), len(answers)
    return [
        (can_be_called, len(spec.operations) + len(spec.skipped)),
        (gets.count(Risk.READ), len(gets)),
        figure(spec),
        *([(0, 0), found] if name in HELD_OUT else [found, (0, 0)]),
    ]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="+", type=Path, metavar="SPEC")
    paths = parser.parse_args().specs
    print_row("Spec", *COLUMNS)
    print("|---" * (1 + len(COLUMNS)) + "|")
    rows = []
    for path in paths:
        name = path.name.partition(".")[0]
        rows.append(measure(name, load(path)))
        print_row(name, *(f"{part:,} of {whole:,}" if whole else "" for part, whole in rows[-1]))
    totals = [tuple(map(sum, zip(*column, strict=True))) for column in zip(*rows, strict=True)]
    print_row("All", *(f"{part / whole:.2%}" if whole else "" for part, whole in totals))


if __name__ == "__main__":
    main()
