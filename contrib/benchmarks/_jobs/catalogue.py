"""The ten jobs: what the owner asks, and what must be true afterwards."""

import copy
import csv
import io
from collections import Counter
from collections.abc import Callable

from attrs import frozen

from .tracker import GUIDE, KIND_OF, SAME_AS, State

LOG_NAME, TABLE_NAME = "crash.log", "open.csv"
LOG = "".join(
    f"2026-03-02 10:{n // 60:02}:{n % 60:02} INFO worker {n % 4} served order {n} in {n % 90} ms\n"
    for n in range(400)
).encode()
FAREWELL = "Closing, as we heard nothing."


@frozen
class Job:
    name: str
    """Also the name of its solution in each way's module."""
    request: str
    change: Callable[[State], None] | None = None
    answer: Callable[[State], object] = lambda state: None
    table: Callable[[State], list[list[str]]] | None = None
    attaches: bool = False
    stages: int = 1

    def end_state(self, start: State) -> State:
        state = copy.deepcopy(start)
        if self.change:
            self.change(state)
        return state


def rows_of(table: bytes) -> list[list[str]]:
    return sorted(csv.reader(io.StringIO(table.decode("utf-8-sig"))))


def _by_label(state: State) -> dict[str, int]:
    return Counter(label for issue in state.open().values() for label in issue.labels)


def _table(state: State) -> list[list[str]]:
    rows = [[str(n), it.title, " ".join(sorted(it.labels))] for n, it in state.open().items()]
    return sorted([["number", "title", "labels"], *rows])


def _close_duplicates(state: State) -> None:
    for issue in state.site.values():
        if issue.title in SAME_AS:
            issue.state = "closed"


def _triage(state: State) -> None:
    for issue in state.open().values():
        issue.labels = issue.labels or {KIND_OF[issue.title]}


def _relabel(state: State) -> None:
    for issue in state.open("defect").values():
        issue.labels = issue.labels - {"defect"} | {"bug"}


def _sweep(state: State) -> None:
    for issue in state.open("needs-info").values():
        issue.state, issue.comments = "closed", 1


def _milestone(state: State) -> None:
    state.milestones.append("v2")
    for issue in state.open("payments").values():
        issue.milestone = "v2"


def _typo(state: State) -> None:
    state.guide = state.guide.replace("recieve", "receive")


def _attach(state: State) -> None:
    state.shop[7].attached[LOG_NAME] = LOG


_JOBS = [
    Job("count", "How many open bugs has ada/shop?", answer=lambda state: len(state.open("bug"))),
    Job("group", "Count the open issues of ada/shop by label.", answer=_by_label),
    Job(
        "export",
        f"Give me {TABLE_NAME}, with the number, title and labels of each open issue of ada/shop.",
        table=_table,
    ),
    Job(
        "duplicates",
        "Find the duplicates among my 120 issues in ada/site and close them.",
        _close_duplicates,
    ),
    Job(
        "triage",
        "Label each open issue of ada/shop that has no label: bug, feature, docs or question.",
        _triage,
    ),
    Job("relabel", "On the open issues of ada/shop, replace the label defect with bug.", _relabel),
    Job("sweep", f"Close each needs-info issue of ada/shop with the comment: {FAREWELL}", _sweep),
    Job(
        "milestone",
        "Create the milestone v2 in ada/shop, and move the open payments issues to it.",
        _milestone,
        stages=2,
    ),
    Job("typo", f"Fix 'recieve' in {GUIDE} of ada/shop.", _typo),
    Job("attach", f"Attach {LOG_NAME} to issue 7 of ada/shop.", _attach, attaches=True),
]
JOBS = {job.name: job for job in _JOBS}
