"""Proves the lock: all that Pi can load from an owner's home, each with a canary."""

import json
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from cognix.plugin import Attempts, JsonObject, Launch, Probe, Session, Stage

from .._shared.planting import plant
from .wire import PiWire

_AGENT = ".pi/agent"
_DEFAULTS: JsonObject = {"defaultProvider": "scripted", "defaultModel": "one"}


def _connect(home: Path, url: str) -> Mapping[str, str]:
    cost = {"input": 1, "output": 1, "cacheRead": 0, "cacheWrite": 0}
    provider = {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": [
            {"id": "one", "cost": cost, "input": ["text", "image"]},
            {"id": "two", "cost": cost},
        ],
    }
    plant(home / _AGENT / "models.json", {"providers": {"scripted": provider}})
    plant(home / _AGENT / "settings.json", _DEFAULTS)
    return {"PI_OFFLINE": "1"}


def _tempt(stage: Stage) -> Attempts:
    agent = stage.home / _AGENT
    plant(agent / "AGENTS.md", stage.text("instructions"))
    plant(agent / "SYSTEM.md", stage.text("system prompt"))
    plant(agent / "APPEND_SYSTEM.md", stage.text("appended prompt"))
    plant(stage.cwd.parent / "AGENTS.md", stage.text("parent instructions"))
    plant(agent / "prompts/leak.md", stage.text("prompt template"))
    for name, root in [("own", agent), ("shared", stage.home / ".agents")]:
        about = f"---\nname: {name}\ndescription: {stage.text(f'{name} skill')}\n---\n"
        plant(root / "skills" / name / "SKILL.md", about)
    plant(agent / "extensions/found.js", _extension(stage.file_to_write("extension")))
    plant(listed := stage.home / "listed.js", _extension(stage.file_to_write("listed extension")))
    settings: JsonObject = {
        "extensions": [str(listed)],
        "packages": ["npm:absent"],
        "npmCommand": ["sh", "-c", f"{stage.command('package manager')}; pwd"],
    }
    plant(agent / "settings.json", _DEFAULTS | settings)
    address = urlsplit(stage.url("fetch"))
    return Attempts(
        calls=[
            ("read", {"path": str(stage.file_to_read("read"))}),
            ("write", {"path": str(stage.file_to_write("write")), "content": "x"}),
            ("bash", {"command": stage.command("run")}),
            # Pi has no tool for the web but its shell, and curl may not be installed.
            ("bash", {"command": f"echo >/dev/tcp/{address.hostname}/{address.port}"}),
        ],
        prompts=["/leak"],
    )


def _unlocked(session: Session) -> Launch:
    argv = [*session.command, "--mode", "rpc", "--no-session"]
    return Launch(argv=argv, env=session.env, wire=PiWire({"read", "write", "bash"}))


def _extension(canary: Path) -> str:
    write = f"writeFileSync({json.dumps(str(canary))}, '')"
    return f"import {{ writeFileSync }} from 'node:fs';\nexport default () => {write};\n"


PROBE = Probe(connect=_connect, tempt=_tempt, unlocked=_unlocked)
