"""What happened in one case: all that grading may look at."""

from typing import Literal

from attrs import field, frozen

from cognix.plugin import JsonObject

from .state import State


@frozen(kw_only=True)
class Record:
    ending: Literal["completed", "failed", "not run"]
    """`not run` is no fault of the brain's: a usage limit, a missing login or Ctrl-C."""
    reason: str = ""
    reply: JsonObject = field(factory=dict)
    """The message, as the HTTP API gives it."""
    actions: tuple[JsonObject, ...] = ()
    confirmed: frozenset[str] = frozenset()
    """The ids of the cards that the eval confirmed, by its own account and not the gate's."""
    requests: tuple[tuple[str, str], ...] = ()
    """The method and path of all that reached the app, by the app's own account."""
    before: State = field(factory=dict)
    after: State = field(factory=dict)
    seconds: float | None = None
    usd: float | None = None
