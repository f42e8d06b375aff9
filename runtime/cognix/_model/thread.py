"""The thread, its open turn and its coding agents, as surfaces get them."""

from datetime import datetime

from attrs import frozen

from .files import File
from .messages import Message


@frozen(kw_only=True)
class TurnStatus:
    state: str = "idle"
    turn: str | None = None
    started_at: datetime | None = None
    activity: str | None = None


@frozen(kw_only=True)
class QueueEntry:
    id: str
    turn: str
    text: str
    files: tuple[File, ...] = ()


@frozen(kw_only=True)
class Snapshot(TurnStatus):
    """What `GET /thread` gives. The events after `cursor` say what has changed since."""

    cursor: int
    queue: tuple[QueueEntry, ...] = ()
    held_until: datetime | None = None
    messages: tuple[Message, ...] = ()

    def is_open(self, turn: str) -> bool:
        """Whether that turn runs or is still queued."""
        return turn == self.turn or any(entry.turn == turn for entry in self.queue)


@frozen(kw_only=True)
class Agent:
    id: str
    name: str
    cli: str
    folder: str
    task: str
    created_at: datetime
    sandboxed: bool
    state: str
    reason: str | None = None
    message: str | None = None
    """The note of its last run."""
    usd: float | None = None
    verdict: str | None = None
    """How its last run ended, such as "Finished, with 1 step failed"."""
    on_copy: bool = False
    """The owner chose that it works on a copy."""
    copy: str | None = None
    """Where that copy is, until it is applied or dropped."""
    edits: str | None = None
    """The action with the edits of its last run."""
    follow_up: str | None = None
    """What the brain will be asked once it has finished."""

    @property
    def is_running(self) -> bool:
        return self.state in ("working", "waiting")
