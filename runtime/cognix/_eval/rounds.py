"""Counts model requests from the outside, since no brain reports them to Cognix. No I/O."""

import math

from attrs import Factory, define

PAUSE = 0.25
"""Seconds. A CLI starts the next call of one response sooner, and a model answers later."""


@define
class Rounds:
    """A message costs one request, and each round of tool calls one more."""

    requests: int = 0
    _open: set[str] = Factory(set)
    _idle_since: float = -math.inf

    def prompted(self) -> None:
        self.requests += 1
        self._open.clear()
        self._idle_since = -math.inf

    def call_moved(self, call: str, now: float, *, is_open: bool) -> None:
        """A step that was never open is no call: it shows what went with the message."""
        if is_open:
            if not self._open and now - self._idle_since > PAUSE:
                self.requests += 1
            self._open.add(call)
        elif call in self._open:
            self._open.remove(call)
            self._idle_since = now
