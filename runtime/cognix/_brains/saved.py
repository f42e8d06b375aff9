"""What is remembered of a brain between its processes."""

from attrs import frozen

from cognix._store.context import Usage
from cognix._store.state import Slot


@frozen
class SavedSession:
    """What is needed to resume a brain's conversation, and what its CLI last said of itself."""

    digest: str = ""
    session: str | None = None
    seen: int = 0
    """The position in the thread up to which that conversation knows it."""
    model: str | None = None
    models: tuple[str, ...] = ()
    characters: int = 0
    """Of all that the conversation was sent and has said, for a CLI that does not count."""
    usage: Usage | None = None


def saved_slot(brain: str) -> Slot[SavedSession]:
    return Slot(f"session.{brain}", SavedSession)
