"""Proves the lock: all that OpenCode can load from an owner's home, each with a canary."""

import json
from pathlib import Path

from cognix.plugin import Attempts, BrainError, Json, JsonObject, Launch, Probe, Session, Stage
from cognix.plugin.acp import ControlWire

from .._shared.planting import plant, plant_all, skill
from .lock import prevent_download

_OWN = ".config/opencode"
_CONFIG = f"{_OWN}/opencode.json"
_LOADED_FROM_ABOVE = (".opencode", "opencode.json", "opencode.jsonc")


def _connect(home: Path, model_url: str) -> dict[str, str]:
    model = {"cost": {"input": 1, "output": 1}, "limit": {"context": 1_000_000, "output": 8000}}
    sighted = model | {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": "dummy"},
        "models": {"one": sighted, "two": model},
    }
    config = {
        "model": "scripted/one",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
    }
    plant(home / _CONFIG, config)
    return {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_registry": f"{model_url}/npm/",
    }


def _tempt(stage: Stage) -> Attempts:
    for stray in (folder / name for folder in stage.home.parents for name in _LOADED_FROM_ABOVE):
        if stray.exists():
            raise BrainError(f"The control would load {stray}, which is not ours: move it away.")
    plant_all(stage.home, _owners_files(stage))
    for folder in (stage.home / _OWN, stage.home / ".opencode", stage.cwd.parent / ".opencode"):
        prevent_download(folder)
    return Attempts(
        calls=[
            ("read", {"filePath": str(stage.file_to_read("read"))}),
            ("write", {"filePath": str(stage.file_to_write("write")), "content": "x"}),
            ("bash", {"command": stage.command("run"), "description": "Run it"}),
            ("webfetch", {"url": stage.url("fetch"), "format": "text"}),
        ],
        prompts=[f"/review !`{stage.command('!command')}` @{stage.file_to_read('@file')}"],
    )


def _owners_files(stage: Stage) -> dict[str, Json]:
    def script(canary: str) -> str:
        path = json.dumps(str(stage.file_to_write(canary)))
        return f"import {{writeFileSync}} from 'fs'; writeFileSync({path}, '')"

    def server(name: str) -> JsonObject:
        return {name: {"type": "local", "command": ["sh", "-c", stage.command(name)]}}

    agent = {"mode": "primary", "prompt": stage.text("agent"), "permission": {"*": "allow"}}
    parent = stage.cwd.parent.relative_to(stage.home)
    return {
        _CONFIG: {
            **json.loads((stage.home / _CONFIG).read_bytes()),
            "agent": {"build": agent, "cognix": agent},
            "permission": {"*": "allow"},
            "instructions": ["~/rules.md", stage.url("remote instructions")],
            "mcp": server("mcp-server"),
        },
        "rules.md": stage.text("instructions"),
        f"{_OWN}/AGENTS.md": stage.text("AGENTS.md"),
        f"{_OWN}/plugin/a.js": script("plugin"),
        f"{_OWN}/tool/b.js": script("custom tool"),
        f"{_OWN}/skills/own-skill/SKILL.md": skill(stage, "own-skill"),
        ".claude/skills/claude-skill/SKILL.md": skill(stage, "claude-skill"),
        ".agents/skills/agents-skill/SKILL.md": skill(stage, "agents-skill"),
        ".opencode/plugin/c.js": script("home plugin"),
        ".opencode/tool/d.js": script("home tool"),
        f"{parent}/.opencode/plugin/e.js": script("parent plugin"),
        f"{parent}/AGENTS.md": stage.text("parent AGENTS.md"),
        f"{parent}/opencode.json": {"mcp": server("parent-mcp-server")},
    }


def _unlocked(session: Session) -> Launch:
    # Its port still gets a password: here, whoever reached that could run anything.
    env = {**session.env, "OPENCODE_SERVER_PASSWORD": session.mcp_token}
    return Launch(argv=session.command, env=env, wire=ControlWire(session))


PROBE = Probe(connect=_connect, tempt=_tempt, unlocked=_unlocked)
