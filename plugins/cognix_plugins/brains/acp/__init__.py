"""The protocol `acp`, for agents that owners add, and the wire of an ACP coding agent."""

from collections.abc import Iterable

from cognix.plugin import BrainProtocol, Launch, Session, hookimpl
from cognix.plugin.acp import AcpWire

from .agent import AgentWire, session_for
from .steering import SteeringWire

__all__ = ["AgentWire", "SteeringWire", "session_for"]


def launch(session: Session) -> Launch:
    return Launch(argv=session.command, env=session.env, wire=AcpWire(session))


@hookimpl
def cognix_brains() -> Iterable[BrainProtocol]:
    return [BrainProtocol(name="acp", launch=launch, can=frozenset({"resume", "usage"}))]
