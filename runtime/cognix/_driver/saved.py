"""What is remembered of a brain between its processes."""

from attrs import frozen

from cognix._store.state import Slot


@frozen
class Saved:
    digest: str = ""
    session: str | None = None
    seen: int = 0
    """The position in the thread up to which that conversation knows it."""
    model: str | None = None
    models: tuple[str, ...] = ()


def saved_slot(brain: str) -> Slot[Saved]:
    return Slot(f"session.{brain}", Saved)
