"""What the owner and the host saw for themselves. The service has no part in it."""

from attrs import Factory, define, frozen

from .plan import MAIN, Job


@frozen
class Change:
    """A change to the host. Each is asked for once, so the host should make it at most once."""

    tag: str
    verb: str
    """`edit`, `undo`, `order`, `sell`, the `start` of an agent, or for a plan's step `edit 2`."""

    @property
    def undo(self) -> "Change":
        return Change(self.tag, " ".join(["undo", *self.verb.split()[1:]]))


@frozen
class Write:
    change: Change
    allowed: bool
    """Whether the owner had sent their word for it by the time it arrived."""
    host: str = MAIN


@frozen
class Page:
    """A notice, as the channel delivered it."""

    message: str
    text: str
    may_repeat: bool
    """Whether a fault of that round could keep the service from noting that it was delivered."""


@frozen
class Span:
    """The thread since the span before, up to and with `last_row`."""

    tag: str
    last_row: int
    hourly: range
    """How many times the hourly reminder may be in it."""


@define
class Observations:
    """All that the audit compares the service's database with."""

    messages: dict[str, str] = Factory(dict)
    """The text of each message that got a 202, by its id, which is its tag."""
    notices: set[str] = Factory(set)
    """The tag of each reminder and event that was accepted, and of each ticket."""
    tickets: list[str] = Factory(list)
    """The titles in the host's list, oldest first."""
    pages: list[Page] | None = None
    """None if there is no channel."""
    may_repeat: bool = False
    """For the pages that come now."""
    allowed: set[Change] = Factory(set)
    writes: list[Write] = Factory(list)
    tokens: dict[tuple[str, str], str] = Factory(dict)
    """By a host and the host whose token it has seen, the last message's tag at that time."""
    cut_off: set[Change] = Factory(set)
    """The sales in which the MCP server was killed, hung or failed."""
    spared: list[Job] = Factory(list)
    """The jobs that no fault could have stopped."""
    spans: list[Span] = Factory(list)
