"""A message of the thread, as it is stored and as surfaces get it."""

from datetime import datetime
from typing import Literal, TypeAlias

from attrs import frozen

from .files import File
from .json_values import Json
from .links import Screen, Source
from .notices import Notice

Outcome: TypeAlias = Literal["completed", "interrupted", "limit", "failed"]
NoteKind: TypeAlias = Literal[
    "stopped",
    "limit",
    "failed",
    "credential",
    "resumed",
    "secret",
    "action",
    "automation",
    "agent",
    "agent_ended",
    "compacted",
    "handoff",
    "card_waits",
]
Field: TypeAlias = Literal["text", "thinking"]


@frozen(kw_only=True)
class Step:
    """One tool call on the way to a reply."""

    id: str
    tool: str
    label: str
    state: Literal["running", "done", "pending", "refused", "failed"] = "running"
    summary: str = ""
    action: str | None = None
    kind: Literal["read", "edit", "run", "other"] = "other"
    input: str = ""
    output: str = ""
    diff: str = ""


@frozen(kw_only=True)
class Message:
    """One entry of the thread. `specs/openapi.json` has each field."""

    id: str
    role: Literal["owner", "assistant", "note", "notice"]
    text: str
    turn: str | None
    created_at: datetime
    outcome: Outcome | None = None
    thinking: str = ""
    steps: tuple[Step, ...] = ()
    sources: tuple[Source, ...] = ()
    unbacked: tuple[str, ...] = ()
    unanswered: bool = False
    links: tuple[Screen, ...] = ()
    brain: str | None = None
    reason: str | None = None
    resets_at: datetime | None = None
    can_continue: bool = False
    kind: NoteKind | None = None
    action: str | None = None
    context: Json = None
    surface: str | None = None
    edits: str | None = None
    notice: Notice | None = None
    agent: str | None = None
    files: tuple[File, ...] = ()
    finished_at: datetime | None = None

    @property
    def is_running(self) -> bool:
        return (self.role == "assistant" or self.kind in ("agent", "handoff")) and not self.outcome
