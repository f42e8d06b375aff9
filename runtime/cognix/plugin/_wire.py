"""A brain's protocol with no I/O: frames in, signals out.

The runtime owns the process, the JSON-lines framing, every deadline and the clean-up. A wire
only translates, so it can be tested with plain values.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, TypeAlias

from attrs import frozen

from cognix._model.files import FileData
from cognix._model.json_values import JsonObject


@frozen
class Send:
    """Write one frame to the CLI."""

    frame: JsonObject


@frozen
class Handshake:
    """A step of the opening has begun. Each gets its own deadline, and an error names it."""

    step: str


@frozen
class Ready:
    """The opening is over: the CLI can take a prompt."""


@frozen
class Identity:
    """What the CLI says about this session. Fields left out keep their last value."""

    session: str | None = None
    """The CLI's own id for the conversation, handed back later as `Session.resume`."""
    model: str | None = None
    models: tuple[str, ...] | None = None


@frozen
class Thinking:
    """A piece of the model's reasoning."""

    text: str


@frozen
class Text:
    """A piece of the answer."""

    text: str


@frozen
class Paragraph:
    """What comes next is a new block, not the rest of the last sentence."""


@frozen
class Retrying:
    """The CLI could not reach its provider and is trying again."""

    reason: str
    attempt: int | None = None
    attempts: int | None = None


@frozen
class Spent:
    """US dollars spent since the last `Spent`, by the CLI's own account."""

    usd: float


@frozen(kw_only=True)
class Occupancy:
    """How full the context window is, in tokens, by the CLI's own account. Cognix estimates
    whatever is left out."""

    used: int
    window: int | None = None
    tools: int | None = None
    memory: int | None = None
    """The system prompt, and whatever else the CLI loads as instructions."""
    skills: int | None = None


@frozen(kw_only=True)
class Allowance:
    """How much of one of the provider's usage limits is gone."""

    name: str
    """Which limit, in the owner's words, such as "five-hour"."""
    used: float
    """From 0 to 1."""
    resets_at: datetime | None = None


@frozen
class Edit:
    """A change to a file, from the call's own arguments.

    `before` is the file's text or a part of it. It is empty if `after` is all that the file will
    hold. Cognix refuses a request whose `before` is not in the real file.
    """

    path: str
    before: str
    after: str
    everywhere: bool = False
    """Whether it replaces `before` in every place that has it."""
    takes_line_break: bool = False
    """Whether a line break that follows `before` is replaced with it."""


@frozen(kw_only=True)
class Work:
    """A step of a coding agent, whole: a later one with the same id replaces it."""

    id: str
    label: str
    kind: Literal["read", "edit", "run", "other"] = "other"
    state: Literal["running", "done", "refused", "failed"] = "running"
    input: str = ""
    output: str = ""
    edits: tuple[Edit, ...] = ()
    exit_status: int | None = None
    """Of a command that has ended, if the CLI gives it."""


@frozen
class Reading:
    """A call that only reads. `path` is whole, or starts from the agent's folder."""

    path: str
    search: bool = False
    """Whether it looks into the files of a folder, and so needs `Wire.permit_search`."""


@frozen(kw_only=True)
class Permission:
    """A coding agent asks before it acts, and waits for `Wire.permit`."""

    id: str
    tool: str
    arguments: JsonObject
    """All that the CLI says about the call. The card shows it."""
    command: str | None = None
    """Set only if running exactly this, in the agent's folder, is all that is asked."""
    edits: tuple[Edit, ...] = ()
    writes: tuple[str, ...] = ()
    """The files that it changes, moves or deletes. Those in `edits` need not be repeated."""
    reads: Reading | None = None
    """Set only if this is all that is asked. It takes a card only if the path is private."""
    step: str | None = None
    """The id of the `Work` that will give the call's result."""


@frozen
class Steered:
    """The model has been given the oldest text from `Wire.steer` that was not yet reported."""


@frozen
class Ended:
    """The CLI is done with the prompt."""

    outcome: Literal["completed", "interrupted", "limit", "logged_out", "failed"]
    reason: str = ""
    resets_at: datetime | None = None


News: TypeAlias = (
    Ready
    | Identity
    | Thinking
    | Text
    | Paragraph
    | Retrying
    | Spent
    | Occupancy
    | Allowance
    | Work
    | Permission
    | Steered
    | Ended
)
"""What the runtime passes on. It acts on the other two signals itself."""
Signal: TypeAlias = Send | Handshake | News


class BrainError(Exception):
    """The CLI cannot go on: it broke its protocol or its lock, or it cannot be launched.

    The runtime ends the process and shows the message to the owner.
    """


class Wire(ABC):
    """One conversation with one CLI process. No method may block."""

    sees_images: bool = False
    """Whether pictures reach the model, from `attach` and in our tools' results, as far as the CLI
    tells. It is read before each prompt."""
    steers: bool = False
    """For a coding agent: whether it has `steer`. It is read after `Ready`."""
    tells_reasons: bool = False
    """For a coding agent: whether `refuse` gives the model the reason within the run."""

    @abstractmethod
    def open(self) -> Iterable[Signal]:
        """Begin. `Ready` must follow, now or later; `Ended` instead says why it never will."""

    @abstractmethod
    def prompt(self, text: str) -> Iterable[Signal]:
        """Start a run. Exactly one `Ended` must follow before the next prompt."""

    @abstractmethod
    def interrupt(self) -> Iterable[Signal]:
        """Ask the CLI to end the run. If `Ended` does not follow soon, the process is ended."""

    @abstractmethod
    def receive(self, frame: JsonObject) -> Iterable[Signal]:
        """Translate one frame from the CLI's standard output."""

    def attach(self, images: Sequence[FileData]) -> None:
        """For a wire that `sees_images`: keep these, to send with the next prompt only."""
        raise BrainError("It cannot take a picture.")

    def overhear(self, line: str) -> Iterable[Signal]:
        """Translate one line of standard error, for a CLI that says some things only there."""
        return ()

    def compact(self) -> Iterable[Signal]:
        """For a brain that can `compact`: a run that does so. As in any run, `Occupancy` comes
        before `Ended`."""
        raise BrainError("It cannot compact.")

    def steer(self, text: str) -> Iterable[Signal]:
        """For a wire that `steers`: give the model these words at the run's next step, never as a
        command or an attachment. `Steered` follows once it has them. Words with no `Steered`
        before `Ended` must never reach it: they come again as a prompt."""
        raise BrainError("It cannot take a message during a run.")

    def permit(self, request: str, allowed: bool) -> Iterable[Signal]:
        """For a coding agent: answer the `Permission` with this id, for that one call only."""
        raise BrainError("It cannot take an answer to its request.")

    def refuse(self, request: str, reason: str) -> Iterable[Signal]:
        """For a coding agent: deny a request, and tell the model why if the CLI has a way."""
        return self.permit(request, False)

    def permit_search(self, request: str, skipped: Sequence[str]) -> Iterable[Signal]:
        """For a coding agent: allow a search, which must show nothing of the `skipped` files and
        folders. Their paths start from the folder that is searched."""
        raise BrainError("It cannot leave files out of a search.")
