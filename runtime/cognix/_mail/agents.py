"""What can be sent to the actor that runs the agents."""

from typing import TypeAlias

from attrs import frozen

from cognix._actors import Request
from cognix._store.agents import Agent


@frozen
class Start(Request[None]):
    """Begin the first run of a new agent."""

    agent: Agent


@frozen
class Tell(Request[str | None]):
    """A message steers an agent that runs, and resumes any other. The first says when it will
    be heard."""

    agent: str
    text: str
    turn: str | None


@frozen
class StopAgent(Request[None]):
    """Answered once its process is gone."""

    agent: str


@frozen
class ReviewCopy(Request[None]):
    """Show the card for an agent's copy again, or drop the copy."""

    agent: str
    drop: bool


@frozen
class TurnStopped:
    turn: str


@frozen
class CardsMoved:
    """The owner may have decided on the edits on a copy."""


AgentsMail: TypeAlias = Start | Tell | StopAgent | ReviewCopy | TurnStopped | CardsMoved
