"""Turns a session's running total into what each turn cost, even across a resume."""

import re

from cognix.plugin import Json

from .._shared.fields import amount, dig

_HANDLE = re.compile(r"(.+) \$(\d+\.\d+)", re.DOTALL)


class Meter:
    """A session's id and total.

    An agent reports the total only after a turn, so a new process could not tell the cost of its
    first turn from all that came before. The total therefore travels with the id, in `handle`.
    """

    def __init__(self, handle: str) -> None:
        match = _HANDLE.fullmatch(handle)
        self.session_id = match[1] if match else handle
        self._total = float(match[2]) if match else 0.0

    @property
    def handle(self) -> str:
        return f"{self.session_id} ${self._total:.9f}" if self._total else self.session_id

    def read(self, cost: Json) -> float:
        """Take the `cost` of a usage update, and return the dollars spent since the last."""
        if dig(cost, "currency") != "USD" or not (total := amount(cost, "amount")):
            return 0
        before, self._total = self._total, round(total, 9)
        return self._total - before if self._total >= before else self._total  # it began again
