"""A whole brain plugin: a wire, a launch and a probe, for the CLI in `agent.py`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from cognix.plugin import (
    Attempts,
    Brain,
    Ended,
    JsonObject,
    Launch,
    Probe,
    Ready,
    Send,
    Session,
    Signal,
    Stage,
    Text,
    Wire,
    hookimpl,
)

COGNIX_API = 1


class ToyWire(Wire):
    """Translates between the CLI's frames and Cognix's signals. It does no I/O."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def open(self) -> Iterator[Signal]:
        session = self._session
        mcp = {"url": session.mcp_url, "token": session.mcp_token}
        yield Send(
            {"type": "setup", "system": session.instructions, "model": session.model, "mcp": mcp}
        )

    def prompt(self, text: str) -> Iterator[Signal]:
        yield Send({"type": "prompt", "text": text})

    def interrupt(self) -> Iterator[Signal]:
        yield Send({"type": "cancel"})

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"type": "ready"}:
                yield Ready()
            case {"type": "text", "text": text}:
                yield Text(text)
            case {"type": "done"}:
                yield Ended("completed")
            case {"type": "cancelled"}:
                yield Ended("interrupted")
            case {"type": "error", "status": 401, "message": message}:
                yield Ended("logged_out", message)
            case {"type": "error", "status": 402 | 429, "message": message}:
                yield Ended("limit", message)
            case {"type": "error", "message": message}:
                yield Ended("failed", message)
            case _:
                pass  # a newer CLI may have more to say


def launch(session: Session) -> Launch:
    """The lock is one flag."""
    argv = [*session.command, "--no-native-tools"]
    return Launch(argv=argv, env=session.env, wire=ToyWire(session))


def unlocked(session: Session) -> Launch:
    """The probe's control, in which every canary must trip."""
    return Launch(argv=session.command, env=session.env, wire=ToyWire(session))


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
        probe=Probe(connect=connect, tempt=tempt, unlocked=unlocked),
    )
