"""The table, the goals and the rows that Cognix loses."""

from collections.abc import Iterator, Sequence
from typing import Self

import _harness as harness
from attrs import evolve, frozen

from .catalogue import Job
from .ways import Played

COGNIX = "Cognix"
MOST_SHARE = 1 / 3
MOST_BYTES = {"duplicates": 70_000}
_MEASURES = {
    "requests": "Requests",
    "sent": "Bytes sent",
    "of_the_job": "Bytes added",
    "approvals": "Approvals",
    "seconds": "Time",
}


@frozen(kw_only=True)
class Score:
    requests: int
    sent: int
    of_the_job: int
    """The part of `sent` that is what each request added to the first."""
    approvals: int
    seconds: float
    is_right: bool
    undo_presses: int | None

    @classmethod
    def of(cls, played: Played, *, is_right: bool, undo_presses: int | None) -> Self:
        sizes = [it.size for it in played.requests]
        return cls(
            requests=len(sizes),
            sent=sum(sizes),
            of_the_job=sum(sizes) - sizes[0] * len(sizes),
            approvals=played.approvals,
            seconds=played.seconds,
            is_right=is_right,
            undo_presses=undo_presses,
        )


Row = dict[str, Score]
Scores = dict[Job, Row]


def typical(rounds: Sequence[Score]) -> Score:
    """The round of median time. It is right only if all were."""
    middle = sorted(rounds, key=lambda it: it.seconds)[len(rounds) // 2]
    return evolve(middle, is_right=all(it.is_right for it in rounds))


def missed(job: Job, row: Row) -> list[str]:
    ours = row[COGNIX]
    goals = {
        "result": ours.is_right,
        "bytes": ours.sent <= min(_best(row, "sent") * MOST_SHARE, MOST_BYTES.get(job.name, 1e9)),
        "requests": ours.requests <= _best(row, "requests"),
        "cards": ours.approvals <= job.stages,
    }
    return [name for name, is_met in goals.items() if not is_met]


def show(scores: Scores) -> None:
    header = ["Job", "Way", "Requests", "kB sent", "kB added", "Approvals", "Undo", "Seconds"]
    harness.print_table([*header, "Result"], _rows(scores))
    print()
    harness.print_table(
        ["Job", "Share of the better peer's bytes", "Goals"],
        (
            [job.name, f"{row[COGNIX].sent / _best(row, 'sent'):.2f}", _verdict(missed(job, row))]
            for job, row in scores.items()
        ),
    )
    print("\nCognix loses these rows:\n")
    for measure, words in _MEASURES.items():
        lost = [
            job.name
            for job, row in scores.items()
            if getattr(row[COGNIX], measure) > _best(row, measure)
        ]
        if lost:
            print(f"- {words}: {', '.join(lost)}")


def _rows(scores: Scores) -> Iterator[list[str]]:
    for job, row in scores.items():
        for way, it in row.items():
            yield [
                job.name if way == COGNIX else "",
                way,
                str(it.requests),
                f"{it.sent / 1000:,.1f}",
                f"{it.of_the_job / 1000:,.1f}",
                str(it.approvals),
                _undo(it.undo_presses) if job.change else "",
                f"{it.seconds:.1f}",
                "right" if it.is_right else "**wrong**",
            ]


def _undo(presses: int | None) -> str:
    return {None: "no", 1: "1 press"}.get(presses, f"{presses} presses")


def _verdict(goals: list[str]) -> str:
    return harness.verdict(not goals) + (f": {', '.join(goals)}" if goals else "")


def _best(row: Row, measure: str) -> float:
    """Of the peers that did the job."""
    done = [it for way, it in row.items() if way != COGNIX and it.is_right]
    if not done:
        raise harness.Failure("no peer did the job")
    return min(getattr(it, measure) for it in done)
