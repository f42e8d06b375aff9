"""Google's Antigravity, over ACP. It was never run, so it has no probe: see its manual page."""

import sys
from collections.abc import Iterable

from cognix.plugin import Brain, JsonObject, Launch, Session, hookimpl
from cognix.plugin.acp import AcpWire


class AntigravityWire(AcpWire):
    def __init__(self, session: Session) -> None:
        super().__init__(session, defuse_mentions=True)

    def meta(self, method: str) -> JsonObject:
        return {"agy": {"enabledTools": []}} if method == "session/new" else {}


def launch(session: Session) -> Launch:
    return Launch(argv=session.command, env=session.env, wire=AntigravityWire(session))


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    # As in Google's entry in the ACP registry, `antigravity-acp`.
    arguments = ["--uid="] if sys.platform == "linux" else []
    return [
        Brain(
            name="antigravity",
            title="Antigravity",
            command=("agy_acp_server.par", *arguments),
            lock="no-native-tools",
            launch=launch,
        )
    ]
