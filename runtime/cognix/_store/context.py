"""What is kept about the health of the conversation."""

from datetime import datetime
from typing import Literal, TypeAlias

from attrs import frozen

from .state import Slot

SummaryKind: TypeAlias = Literal["summarize", "hand_off"]


@frozen(kw_only=True)
class Usage:
    """Tokens. The five categories add up to the window."""

    window: int
    messages: int
    tools: int
    memory: int
    skills: int
    free: int
    estimated: tuple[str, ...] = ()

    @property
    def used(self) -> int:
        return self.window - self.free


@frozen
class Summary:
    """What a new session is given in place of the thread up to `position`."""

    text: str
    position: int


@frozen
class Running:
    chore: SummaryKind
    marker: str | None = None


@frozen
class Failure:
    chore: SummaryKind
    reason: str
    at: datetime


SUMMARY = Slot("summary", Summary)
RUNNING = Slot("chore", Running)
FAILURE = Slot("chore.failure", Failure)
MISSES = Slot("drift", int)
