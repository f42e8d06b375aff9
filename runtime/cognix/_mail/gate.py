"""What can be sent to the gate."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Literal, TypeAlias

from attrs import frozen

from cognix._actors import Request
from cognix._brains.tokens import Principal
from cognix._serving.mcp import ToolAnswer
from cognix._store.actions import Action
from cognix._store.agents import Agent
from cognix.plugin import JsonObject, Permission, Surface

Decision: TypeAlias = Literal["confirm", "deny", "stop", "undo"]

FILE_TOOL = "agent_file"
"""The tool that carries out a `FileChange`. No brain is offered it."""
MAX_FILES = 1000
_MAX_DIFF_CHARACTERS = 8 * 2**20


@frozen
class Invoke(Request[ToolAnswer]):
    """A brain calls a tool."""

    principal: Principal
    tool: str
    arguments: JsonObject


@frozen
class Decide(Request[Action]):
    """The owner's word on one action. Answered once the action has settled."""

    action: str
    decision: Decision
    surface: Surface
    skip: Sequence[int] = ()
    """To confirm a plan: the steps to leave out, counted from 0."""
    reason: str = ""
    """To deny: why, for the brain or the agent."""
    option: str | None = None
    """To confirm: one of the card's further ways."""
    only: Sequence[int] = ()
    """To undo a plan: the steps to take back, if not all."""


@frozen
class Withdraw:
    """The turn is stopping or over: its cards go with it."""

    turn: str


@frozen(kw_only=True)
class FileChange:
    """What an agent did to one file. `old` and `new` name kept versions; None is no file."""

    path: str
    old: str | None
    new: str | None
    folders: int = 0
    """How many of the folders above it exist only while it does."""
    obstacle: str | None = None
    """Why it cannot be applied, or taken back."""
    diff: str = ""
    """Redacted."""


def excess(changes: Sequence[FileChange]) -> str | None:
    """Why no card can show all of these."""
    if len(changes) > MAX_FILES:
        return f"{len(changes):,} files have changed, and a card can show {MAX_FILES:,}."
    if sum(len(it.diff) for it in changes) > _MAX_DIFF_CHARACTERS:
        return "The edits are over the limit of 8 MiB, too large to show."
    return None


@frozen(kw_only=True)
class GoingOn(Permission):
    """Cognix's own request for an agent that has reached its cap."""

    excess: str


@frozen(kw_only=True)
class Writing(Permission):
    """A request to write, as Cognix has held it against the real files."""

    private: bool
    staleness: Callable[[], Awaitable[str | None]]
    """Says which of the files have changed since, if any have."""
    refusal: str | None = None


@frozen(kw_only=True)
class Running(Permission):
    """A request that may run code, on a copy that has edits which the owner has not seen."""

    unseen: Sequence[FileChange]
    unshown: int
    """How many more files its commands have changed, if they are too many to show."""
    staleness: Callable[[], Awaitable[str | None]]


@frozen
class AskPermission(Request[Action]):
    """An agent asks for permission. Answered once the card has settled."""

    agent: Agent
    request: Permission


@frozen
class WithdrawRequests:
    """The agent's run is stopping or over: its cards go with it."""

    agent: str


@frozen
class WithdrawAbandoned:
    """An agent has stopped waiting for some of its requests: their cards go."""


@frozen(kw_only=True)
class ShowEdits(Request[Action]):
    """A run has ended. Its edits become a plan: a card if they are on a copy, or else a receipt."""

    id: str
    """For the action. The same id again gives the same action."""
    agent: Agent
    changes: Sequence[FileChange]
    on_copy: bool
    note: str = ""


@frozen
class WithdrawEdits(Request[None]):
    """Cancel the card with the edits on an agent's copy. Answered once none is being applied."""

    agent: str


@frozen
class RequestEnded:
    """An agent has done what it was allowed to do, or has failed for this reason."""

    action: str
    failure: str | None


GateMail: TypeAlias = (
    Invoke
    | Decide
    | Withdraw
    | AskPermission
    | WithdrawAbandoned
    | WithdrawRequests
    | RequestEnded
    | ShowEdits
    | WithdrawEdits
)
