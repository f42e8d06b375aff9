"""The Agent Client Protocol: for agents that owners add, and for plugins that lock one."""

from collections.abc import Iterable

from cognix.plugin import BrainProtocol, Launch, Session, hookimpl

from .agent import AgentWire, session_for
from .control import ControlWire
from .wire import AcpWire

__all__ = ["AcpWire", "AgentWire", "ControlWire", "session_for"]


def launch(session: Session) -> Launch:
    return Launch(argv=session.command, env=session.env, wire=AcpWire(session))


@hookimpl
def cognix_brains() -> Iterable[BrainProtocol]:
    return [BrainProtocol(name="acp", launch=launch, can=frozenset({"resume", "usage"}))]
