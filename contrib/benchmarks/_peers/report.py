"""From samples to medians, verdicts and lost rows. In every row, less is better."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from statistics import median

import _harness as harness
import attrs

US = "Cognix"
UNITS = {"s": (1, ".2f"), "ms": (1e-3, ",.0f"), "kB": (1e3, ".1f"), "MB": (1e6, ",.0f")}
ROWS = {
    "ready": ("Start to an HTTP answer", "s"),
    "first_text": ("Start to first text", "s"),
    "new_home": ("Start to first text, in a new HOME", "s"),
    "added": ("Added to a warm turn's first text", "ms"),
    "memory_before": ("Memory before first use", "MB"),
    "memory_service": ("Memory after first use, without Claude Code", "MB"),
    "memory_cli": ("Memory of the warm Claude Code", "MB"),
    "memory_total": ("Memory after first use, in total", "MB"),
    "first_bytes": ("Sent to the model, first turn", "kB"),
    "warm_bytes": ("Sent to the model, warm turn", "kB"),
    "size_service": ("Install size, without Claude Code", "MB"),
    "size_cli": ("Install size of Claude Code", "MB"),
    "size_total": ("Install size, in total", "MB"),
}
_READY = ("ready", "first_text")
_MEMORY = ("memory_before", "memory_service", "memory_total")
TARGETS = [
    ("Ready 10× sooner than", "OpenClaw", Fraction(1, 10), _READY),
    ("Ready 2.5× sooner than", "nanobot", Fraction(2, 5), _READY),
    ("1/10 of the memory of", "OpenClaw", Fraction(1, 10), _MEMORY),
    ("2/3 of the memory of", "nanobot", Fraction(2, 3), _MEMORY),
    ("1/3 of the bytes of", "nanobot", Fraction(1, 3), ("first_bytes", "warm_bytes")),
]


@attrs.frozen
class Verdict:
    target: str
    row: str
    share: float
    """Cognix's median over the peer's."""
    limit: float
    met: bool


@attrs.frozen
class Report:
    setting: str
    versions: Mapping[str, str]
    samples: Mapping[str, Mapping[str, Sequence[float]]]
    """By service and then by row, in seconds and bytes."""

    def medians(self, row: str) -> dict[str, float]:
        return {name: median(rows[row]) for name, rows in self.samples.items() if row in rows}

    def verdicts(self) -> Iterator[Verdict]:
        for target, peer, limit, rows in TARGETS:
            for row in rows if peer in self.samples else ():
                share = self.medians(row)[US] / self.medians(row)[peer]
                yield Verdict(f"{target} {peer}", row, share, float(limit), share <= limit)

    def losses(self) -> dict[str, list[str]]:
        """Each row that Cognix loses, and to whom."""
        figures = {row: self.medians(row) for row in ROWS}
        better = {
            row: [name for name in each if each[name] < each[US]] for row, each in figures.items()
        }
        return {row: names for row, names in better.items() if names}

    def as_json(self) -> dict[str, object]:
        return attrs.asdict(self) | {
            "medians": {row: self.medians(row) for row in ROWS},
            "verdicts": [attrs.asdict(verdict) for verdict in self.verdicts()],
            "losses": self.losses(),
        }

    def print(self) -> None:
        print(f"{self.setting}\n")
        header = ["Measure", *(f"{name} {version}" for name, version in self.versions.items())]
        harness.print_table(header, map(self._cells, ROWS))
        print()
        harness.print_table(
            ["Target", "Measure", "Cognix's share", "At most", "Verdict"],
            (
                [
                    v.target,
                    ROWS[v.row][0],
                    f"{v.share:.3f}",
                    f"{v.limit:.3f}",
                    harness.verdict(v.met),
                ]
                for v in self.verdicts()
            ),
        )
        losses = self.losses()
        print("\nCognix loses these rows:\n" if losses else "\nCognix loses no row.")
        for row, names in losses.items():
            print(f"- {ROWS[row][0]}: to {' and '.join(names)}")

    def _cells(self, row: str) -> list[str]:
        (title, unit), medians = ROWS[row], self.medians(row)
        scale, form = UNITS[unit]
        cells = {name: f"{figure / scale:{form}} {unit}" for name, figure in medians.items()}
        return [title, *(cells.get(name, "") for name in self.versions)]
