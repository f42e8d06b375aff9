"""What can be sent to the thread."""

from collections.abc import Sequence
from typing import TypeAlias

from attrs import frozen

from cognix._actors import Request
from cognix._model.messages import Step
from cognix._store.context import SummaryKind
from cognix._timeline.turn import (
    CardSettled,
    CardTold,
    RunEnded,
    SignInEnded,
    SignInNeeded,
)
from cognix.plugin import File, Json, Paragraph, Passage, Result, Retrying, Text, Thinking


@frozen
class Accepted:
    id: str
    turn: str
    queued: bool


@frozen
class Submit(Request[Accepted]):
    text: str
    enqueue: bool = False
    context: Json = None
    id: str | None = None
    edits: str | None = None
    surface: str | None = None
    as_typed: bool = False
    """The owner says that its doubtful values are no secrets."""
    files: Sequence[str] = ()
    """The ids of stored files."""


@frozen
class StopTurn(Request[bool]):
    """Answered once the turn has closed; false if it was already over."""

    turn: str


@frozen
class Unqueue(Request[bool]):
    id: str


@frozen
class LiftHold(Request[bool]):
    """Try the queue now, although a usage limit holds it."""


@frozen
class EndSignIn(Request[bool]):
    cancelled: bool


@frozen
class BeginSummary(Request[None]):
    kind: SummaryKind


@frozen
class Heard:
    """The brain said something."""

    turn: str
    said: Text | Thinking | Paragraph | Retrying


@frozen
class Preparing:
    """What the driver is doing before the brain has the prompt; None once it does."""

    turn: str
    activity: str | None


@frozen
class StepChanged(Request[bool]):
    """A tool call began, or went on. False means that the turn takes no such step."""

    turn: str
    step: Step
    result: Result | None = None
    files: Sequence[File] = ()
    """What the call gave the owner."""


@frozen
class StepHasAction:
    """From here on the step shows how that action stands."""

    turn: str
    step: Step
    action: str
    pauses: bool = False
    """The action is a card that the turn waits for."""


@frozen
class PassagesSent:
    """These passages of the docs go to the brain with the turn's message."""

    turn: str
    passages: Sequence[Passage]


@frozen
class Review:
    """A setting changed or time has passed: whatever was waiting may be able to go on."""


ThreadMail: TypeAlias = (
    Submit
    | StopTurn
    | Unqueue
    | LiftHold
    | EndSignIn
    | BeginSummary
    | Heard
    | Preparing
    | StepChanged
    | PassagesSent
    | Review
    | RunEnded
    | StepHasAction
    | CardSettled
    | CardTold
    | SignInNeeded
    | SignInEnded
)
