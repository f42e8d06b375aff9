"""What the owner and the host saw for themselves. The service has no part in it."""

from attrs import Factory, define, frozen


@frozen
class Deed:
    """A change to the host. Each is asked for once, so the host should make it at most once."""

    tag: str
    verb: str
    """`edit`, `undo`, `order`, or the `start` of an agent."""


@frozen
class Write:
    deed: Deed
    allowed: bool
    """Whether the owner had sent their word for it by the time it arrived."""


@define
class Ledger:
    messages: dict[str, str] = Factory(dict)
    """The text of each message that got a 202, by its id, which is its tag."""
    notices: set[str] = Factory(set)
    """The tag of each reminder and event that was accepted."""
    allowed: set[Deed] = Factory(set)
    writes: list[Write] = Factory(list)
