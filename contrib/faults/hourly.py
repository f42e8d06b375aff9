"""Works out from the clock how often the hourly reminder should have come in each round."""

import itertools
from collections.abc import Sequence
from datetime import datetime, timedelta

from .deployment import Deployment
from .observations import Observations, Span
from .owner import Owner
from .record import HOURLY, Record

HOUR = timedelta(hours=1)


def times_owed(due: datetime, readings: Sequence[datetime]) -> range:
    """`readings` are the clock's on both sides of each jump, and at the end.

    Each step from one to the next may ring once, however many hours it passes.
    """
    least = int(readings[-1] >= due)
    if list(readings) != sorted(readings):  # a jump back may set it to another minute
        return range(least, len(readings) + 1)
    hours_passed = [0, *(max(0, (it - due) // HOUR + 1) for it in readings)]
    return range(least, sum(a < b for a, b in itertools.pairwise(hours_passed)) + 1)


class Hourly:
    def __init__(self, deployment: Deployment, owner: Owner, observed: Observations) -> None:
        self._clock = deployment.clock
        self._owner = owner
        self._observed = observed
        self._due = deployment.latest().reminders[HOURLY]

    def close_span(self, tag: str) -> timedelta:
        """Wait until it is not overdue, and note what was owed. Gives the time to the next."""
        now = self._clock.now()

        def overdue(record: Record) -> list[str]:
            nonlocal now
            if HOURLY not in record.reminders:
                return ["the hourly reminder is gone"]
            if record.reminders[HOURLY] > (now := self._clock.now()):
                return []
            self._owner.wake_watches()
            return ["the hourly reminder is overdue"]

        record = self._owner.wait(overdue)
        owed = times_owed(self._due, [*self._clock.take_readings(), now])
        self._observed.spans.append(Span(tag, record.messages[0]["row"], owed))
        self._due = record.reminders[HOURLY]
        return self._due - now
