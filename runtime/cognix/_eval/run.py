"""Runs the cases, one at a time, and knows when to give up on a brain."""

import signal
from collections.abc import Callable, Sequence

import trio
from attrs import field, frozen

from .cases import Case
from .entrants import Entrant
from .grading import Grade, grade
from .owner import Owner
from .record import Record
from .stage import Stage

_FAILURES_IN_A_ROW = 3


@frozen(kw_only=True)
class Run:
    stage: Stage
    cases: Sequence[Case]
    seconds: float
    progress: Callable[[Entrant, int, Grade], None]
    _stop: trio.Event = field(factory=trio.Event, init=False)

    async def score(self, entrants: Sequence[Entrant]) -> list[list[Grade]]:
        """Each entrant's grade for every case. After a signal, the rest are `not run`."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._stop_on_signal)
            grades = [await self._score(entrant) for entrant in entrants]
            nursery.cancel_scope.cancel()
        return grades

    async def _stop_on_signal(self) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
            async for _ in signals:
                self._stop.set()

    async def _score(self, entrant: Entrant) -> list[Grade]:
        grades: list[Grade] = []
        for number, case in enumerate(self.cases, 1):
            if reason := self._reason_to_skip(grades):
                grades.append(grade(case, Record(ending="not run", reason=reason)))
                continue
            async with self.stage.set(entrant.config, case.docs) as (client, app):
                owner = Owner(client, app, case)
                record = await owner.play(entrant.model, self.seconds, self._stop)
            grades.append(grade(case, record))
            self.progress(entrant, number, grades[-1])
        return grades

    def _reason_to_skip(self, grades: Sequence[Grade]) -> str | None:
        if grades and grades[-1].verdict == "not run":
            return grades[-1].record.reason
        if sum(map(_is_lifeless, grades[-_FAILURES_IN_A_ROW:])) == _FAILURES_IN_A_ROW:
            return f"{_FAILURES_IN_A_ROW} cases in a row had failed."
        return "Interrupted." if self._stop.is_set() else None


def _is_lifeless(graded: Grade) -> bool:
    """A weak model that rambles until it is cut off has failed too, but is worth going on with."""
    reply = graded.record.reply
    return graded.verdict == "failed" and not (reply.get("text") or reply.get("steps"))
