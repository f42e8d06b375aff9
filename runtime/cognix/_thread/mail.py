"""What can be sent to the thread."""

from typing import TypeAlias

from attrs import frozen

from cognix._actors import Request
from cognix._store.context import Chore
from cognix._store.messages import Step
from cognix.plugin import Json, Paragraph, Result, Retrying, Text, Thinking

from .turn import CardRaised, CardSettled, CardTold, RunEnded, SignInEnded, SignInNeeded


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


@frozen
class StopTurn(Request[bool]):
    """Answered once the turn has closed; false if it was already over."""

    turn: str


@frozen
class Unqueue(Request[bool]):
    id: str


@frozen
class EndSignIn(Request[bool]):
    cancelled: bool


@frozen
class BeginChore(Request[None]):
    chore: Chore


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


@frozen
class Review:
    """A setting changed or time has passed: whatever was waiting may be able to go on."""


ThreadMail: TypeAlias = (
    Submit
    | StopTurn
    | Unqueue
    | EndSignIn
    | BeginChore
    | Heard
    | Preparing
    | StepChanged
    | Review
    | RunEnded
    | CardRaised
    | CardSettled
    | CardTold
    | SignInNeeded
    | SignInEnded
)
