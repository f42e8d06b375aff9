"""What can be sent to the watch engine."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TypeAlias

from attrs import frozen

from cognix._actors import Request
from cognix._store.watches import Watch
from cognix.plugin import Json, Report


@frozen
class Fed(Request[None]):
    """From a host's change feed. Answered once the reports and the cursor are saved."""

    host: str
    reports: Sequence[Report]
    cursor: Json


@frozen
class FeedDown:
    host: str
    reason: str


@frozen
class Notified(Request[bool]):
    """From `cognix notify`. The answer is whether a watch wants it."""

    report: Report


@frozen
class Polled(Request[None]):
    """What a poll found, or why it could not."""

    watch: Watch
    found: Sequence[Report] | str
    written: Mapping[str, str]
    """What a source that tracks has put in its notebook."""
    since: datetime | None
    """When the poll before it began."""


@frozen
class CheckNow(Request[None]):
    watch: str


@frozen
class Wake:
    """The watch's hook address was called."""

    watch: str


@frozen
class RunNow(Request[str]):
    """Start an automation. Answered with its turn."""

    watch: str


@frozen
class OwnerInput:
    pass


@frozen
class Look:
    """A watch, a setting, a host or one of our own agents has changed."""


WatchMail: TypeAlias = (
    Fed | FeedDown | Notified | Polled | CheckNow | Wake | RunNow | OwnerInput | Look
)
