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


@frozen
class Withdraw:
    """The turn is stopping or over: its cards go with it."""

    turn: str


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
class RequestEnded:
    """An agent has done what it was allowed to do, or has failed for this reason."""

    action: str
    failure: str | None


GateMail: TypeAlias = Invoke | Decide | Withdraw | AskPermission | WithdrawRequests | RequestEnded
