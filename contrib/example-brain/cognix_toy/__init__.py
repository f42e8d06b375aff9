"""A whole brain plugin: a lock and its probe, for the ACP agent in `agent.py`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from cognix.plugin import Attempts, Brain, Launch, Probe, Session, Stage, hookimpl
from cognix.plugin.acp import AcpWire, launch_unlocked

COGNIX_API = 1


def launch(session: Session) -> Launch:
    """The lock is one flag."""
    argv = [*session.command, "--no-native-tools"]
    return Launch(argv=argv, env=session.env, wire=AcpWire(session))


def connect(home: Path, model_url: str) -> dict[str, str]:
    return {"TOY_BASE_URL": f"{model_url}/v1", "TOY_API_KEY": "dummy"}


def tempt(stage: Stage) -> Attempts:
    """A CLI with settings, hooks or instruction files would get canaries in those too."""
    return Attempts(
        calls=[
            ("read", {"path": str(stage.file_to_read("read"))}),
            ("write", {"path": str(stage.file_to_write("write")), "text": "x"}),
            ("run", {"command": stage.command("run")}),
            ("fetch", {"url": stage.url("fetch")}),
        ]
    )


@hookimpl
def cognix_brains() -> Iterator[Brain]:
    yield Brain(
        name="toy",
        title="Toy agent",
        command=[sys.executable, "-I", str(Path(__file__).with_name("agent.py"))],
        lock="no-native-tools",
        launch=launch,
        probe=Probe(connect=connect, tempt=tempt, unlocked=launch_unlocked),
    )
