"""The wire for a probe's control, in which an agent may do whatever it likes."""

from cognix.plugin import JsonObject, Session

from .calls import Calls
from .wire import AcpWire


class _AnyCalls(Calls):
    def watch(self, update: JsonObject) -> None:
        pass

    def permit(self, request: JsonObject) -> bool:
        return True


class ControlWire(AcpWire):
    """Allows every call, and sends each prompt bare. Only for `Probe.unlocked`."""

    calls_class = _AnyCalls

    def __init__(self, session: Session) -> None:
        super().__init__(session, instructed=True)
