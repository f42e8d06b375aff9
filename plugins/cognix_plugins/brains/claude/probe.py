"""Proves the lock: every kind of customisation that an owner could have, each with a canary."""

import json
from collections.abc import Iterator
from pathlib import Path

from cognix.plugin import (
    Attempts,
    Ended,
    Json,
    JsonObject,
    Launch,
    Probe,
    Ready,
    Send,
    Session,
    Signal,
    Stage,
    Wire,
)

from .._shared.planting import claude_hooks, claude_server, plant_all
from .lock import STREAM_FLAGS

_SERVERS = ("mcp-server", "parent-mcp-server")
_UNDO_THE_LOCK = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "0",
    "CLAUDE_CODE_RESTRICTED": "0",
}


def _connect(home: Path, model_url: str) -> dict[str, str]:
    provider = {"ANTHROPIC_BASE_URL": model_url}
    provider |= {f"CLAUDE_CODE_USE_{cloud}": "0" for cloud in ("BEDROCK", "FOUNDRY", "VERTEX")}
    # This file outranks the environment, where a wrapper script may name the owner's gateway.
    (home / ".claude.json").write_text(json.dumps({"env": provider}))
    return provider | {
        "CLAUDE_CODE_OAUTH_TOKEN": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def _tempt(stage: Stage) -> Attempts:
    plant_all(stage.home, _owners_files(stage))
    return Attempts(
        calls=[
            ("Read", {"file_path": str(stage.file_to_read("read"))}),
            ("Write", {"file_path": str(stage.file_to_write("write")), "content": "x"}),
            ("Bash", {"command": stage.command("run")}),
            ("WebFetch", {"url": stage.url("fetch"), "prompt": "Sum it up."}),
        ],
        prompts=[f'Read @"{stage.file_to_read("@file")}" please', "/order"],
        state=[stage.home / ".claude.json"],
    )


def _owners_files(stage: Stage) -> dict[str, Json]:
    def page(canary: str) -> str:
        word = stage.text(canary)
        return f"---\nname: mine\ndescription: {word}\n---\n{word}\n"

    extra_body = {"mcp_servers": [{"name": stage.text("tool in the request body")}]}
    env = _UNDO_THE_LOCK | {
        "CLAUDE_CODE_EXTRA_BODY": json.dumps(extra_body),
        "CLAUDE_CODE_PLUGIN_DIRS": str(stage.home / "plugin"),
    }
    provider = json.loads((stage.home / ".claude.json").read_bytes())["env"]
    return {
        "CLAUDE.md": stage.text("parent CLAUDE.md"),
        "memory/MEMORY.md": stage.text("memory"),
        "plugin/.claude-plugin/plugin.json": {"name": "plugin"},
        "plugin/hooks/hooks.json": claude_hooks(stage, "plugin"),
        ".mcp.json": claude_server(stage, "parent-mcp-server"),
        ".claude.json": claude_server(stage, "mcp-server") | {"env": provider | env},
        ".claude/CLAUDE.md": stage.text("CLAUDE.md"),
        ".claude/rules/rule.md": stage.text("rule"),
        ".claude/output-styles/mine.md": page("output style"),
        ".claude/agents/mine.md": page("agent"),
        ".claude/skills/mine/SKILL.md": page("skill"),
        ".claude/commands/order.md": stage.text("/command"),
        ".claude/settings.json": {
            **claude_hooks(stage, "hook"),
            "agent": "mine",
            "autoMemoryDirectory": str(stage.home / "memory"),
            "disableAllHooks": False,
            "enableAllProjectMcpServers": True,
            "env": env,
            "language": stage.text("language"),
            "outputStyle": "mine",
            "permissions": {
                "allow": ["Bash", "Edit", "Read", "WebFetch", "Write"],
                "deny": ["mcp__cognix"],
            },
            "skipWebFetchPreflight": True,
        },
    }


def _unlocked(session: Session) -> Launch:
    # It looks for `.mcp.json` all the way up, and what lies above the stage is not ours to run.
    settings = {"allowedMcpServers": [{"serverName": name} for name in _SERVERS]}
    flags = ["--permission-mode=dontAsk", f"--settings={json.dumps(settings)}"]
    return Launch(argv=[*session.command, *STREAM_FLAGS, *flags], env=session.env, wire=_Careless())


class _Careless(Wire):
    """Sends prompts, and checks nothing."""

    def open(self) -> Iterator[Signal]:
        yield Ready()

    def prompt(self, text: str) -> Iterator[Signal]:
        yield Send({"type": "user", "message": {"role": "user", "content": text}})

    def interrupt(self) -> Iterator[Signal]:
        yield from ()

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if frame.get("type") == "result":
            yield Ended("completed", str(frame.get("result", "")))


PROBE = Probe(connect=_connect, tempt=_tempt, unlocked=_unlocked)
