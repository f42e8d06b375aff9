"""What can be sent to the actor that runs the agents."""

from typing import TypeAlias

from attrs import frozen

from cognix._actors import Request
from cognix._store.agents import Agent


@frozen
class Start(Request[None]):
    """Begin a run of a new agent, or of one that is at rest."""

    agent: Agent
    text: str


@frozen
class StopAgent(Request[None]):
    """Answered once its process is gone."""

    agent: str


@frozen
class TurnStopped:
    turn: str


AgentsMail: TypeAlias = Start | StopAgent | TurnStopped
