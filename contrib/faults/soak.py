"""python -m contrib.faults.soak: many turns before many event clients, in flat memory.

Messages come ten at a time, one with a class 1 call, and then a notice. Every client must get every
event once and in order; only a stalled one may be told `reset` instead. Every turn must complete,
and the audit must find nothing.
"""

import contextlib
import itertools
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import click
import psutil
from attrs import frozen

from cognix.testing import Service

from .audit import audit
from .deployment import Deployment
from .host import open_host
from .listeners import Audience, Habit
from .observations import Observations
from .owner import Owner
from .plan import Job, Work
from .record import Record

WARM_TENTHS = 3
"""By then the caches, the event log and the stalled clients' buffers are full."""
MOST_GROWTH = {"megabytes": 2, "files": 10, "threads": 2}
_AT_ONCE = 10


@frozen
class Sample:
    megabytes: float
    files: int
    threads: int

    @classmethod
    def of(cls, process: psutil.Process) -> Self:
        return cls(process.memory_info().rss / 1e6, process.num_fds(), process.num_threads())


def growth(tenths: Sequence[Sample]) -> Iterator[str]:
    """Flat is: no later sample is over the third by more than `MOST_GROWTH`."""
    warm, *later = tenths[WARM_TENTHS - 1 :]
    for name, most in MOST_GROWTH.items():
        if (grown := max(getattr(it, name) for it in later) - getattr(warm, name)) > most:
            yield f"Not flat: {name} grew by {grown:.3g}, and may by {most}"


@click.command()
@click.option("--turns", default=10_000, show_default=True, type=click.IntRange(10))
@click.option("--clients", default=100, show_default=True, type=click.IntRange(3))
def main(turns: int, clients: int) -> None:
    """Exit with 1 if the service grows, a client misses an event or a turn goes wrong."""
    observed = Observations()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cognix-soak-")))
        deployment = Deployment(
            folder, stack.enter_context(open_host(observed, lambda moment: None))
        )
        service = stack.enter_context(deployment.service)
        deployment.prepare()
        owner = Owner(deployment, observed, lambda moment: None)
        stack.enter_context(owner.http)
        _await_docs(service)
        first = service.thread()["cursor"]
        audience = stack.enter_context(Audience(service.url, service.token, first, clients))
        problems = [
            *growth(list(_work(deployment, owner, turns))),
            *_hearing(deployment, audience, first),
        ]
        record = Record.read(deployment.database)
    problems += [f"{it.harm}: {it.detail}" for it in audit(observed, record)]
    completed = sum(it.get("outcome") == "completed" for it in record.messages)
    print(f"{completed} turns completed, with {len(observed.writes)} writes at the host")
    if completed != turns:
        problems.append(f"{turns - completed} turns did not complete")
    print("\n".join(problems) or "Flat, and no event was missed")
    sys.exit(bool(problems))


def _await_docs(service: Service) -> None:
    """The service grows once, when it opens the index that its workers have built."""
    workers = psutil.Process(service.pid).children
    service.until(lambda: not workers())
    service.call("GET", "/docs", q="orders")
    service.until(lambda: not workers())


def _work(deployment: Deployment, owner: Owner, turns: int) -> Iterator[Sample]:
    """Messages come ten at a time, one of them with a class 1 call, and then a notice."""
    service, started = deployment.service, time.monotonic()
    print(f"{'Turns':>8}{'Seconds':>9}{'MB':>8}{'Files':>7}{'Threads':>9}")
    for start, end in itertools.pairwise(turns * tenth // 10 for tenth in range(11)):
        for number in range(start, end, _AT_ONCE):
            chats = [Work.CHAT] * (min(_AT_ONCE, end - number) - 1)
            for index, work in enumerate([Work.EDIT, *chats, Work.NOTIFY]):
                owner.begin(Job(f"r{number}j{index}", work, wanted=True, repeats=False))
            owner.wait(Record.unfinished)
        sample, seconds = Sample.of(psutil.Process(service.pid)), time.monotonic() - started
        row = f"{end:8}{seconds:9.0f}{sample.megabytes:8.1f}{sample.files:7}{sample.threads:9}"
        print(row, flush=True)
        yield sample


def _hearing(deployment: Deployment, audience: Audience, first: int) -> Iterator[str]:
    last = deployment.service.thread()["cursor"]
    audience.wake()
    with contextlib.suppress(AssertionError):  # whoever is still behind is named below
        deployment.service.until(lambda: all(it.cursor >= last for it in audience.listeners))
    print(f"\n{last - first} events")
    for habit in Habit:
        group = [it for it in audience.listeners if it.habit is habit]
        connections, resets = sum(it.connections for it in group), sum(it.resets for it in group)
        print(f"{len(group)} {habit} clients: {connections} connections, {resets} resets")
        if deprived := sum(not it.has_all(last) for it in group):
            yield f"{deprived} {habit} clients missed events"


if __name__ == "__main__":
    main()
