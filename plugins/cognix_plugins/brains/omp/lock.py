"""Starts omp with our tools, the owner's providers, and nothing else of theirs.

Its switches leave custom tools, commands and plugins loading, so it gets folders of its own.
The owner's logins are linked into them, not copied, so that a refreshed token stays theirs.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import JsonObject, Launch, Session

from .._shared.config import owners_home
from .owner import login_files, model_settings
from .wire import OmpWire

PATIENCE = 120
_EXTENSION = Path(__file__).with_name("extension.mjs")
_SWITCHES = ("--no-tools", "--no-extensions", "--no-skills", "--no-rules", "--no-lsp", "--no-title")
_SOURCES = (
    "agent-plugins",
    "agents",
    "agents-md",
    "claude",
    "claude-md",
    "claude-plugins",
    "cline",
    "codex",
    "cursor",
    "gemini",
    "github",
    "mcp-json",
    "native",
    "omp-plugins",
    "opencode",
    "ssh-json",
    "vscode",
    "windsurf",
)
"""Where it looks for tools, hooks and instructions: in HOME, and above the working folder."""
_SETTINGS: JsonObject = {
    # Or it would offer our tools only through its own `read` and `write`.
    "tools": {"xdev": False, "intentTracing": False},
    # It must neither change the model nor sleep through a usage limit.
    "retry": {"modelFallback": False, "maxDelayMs": 30_000},
    # Its own order would turn a long conversation into pictures, which every request then carries.
    "compaction": {"methodOrder": ["remote", "handoff", "shake", "soft"]},
    "magicKeywords": {"enabled": False},
    "marketplace": {"autoUpdate": "off"},
    "startup": {"checkUpdate": False},
}


def launch(session: Session) -> Launch:
    env = private_folders(session.scratch, session.env)
    (sessions := session.keep / "sessions").mkdir(exist_ok=True)
    Path(env["PI_CODING_AGENT_DIR"], "sessions").symlink_to(sessions)
    instructions = session.scratch / "instructions.txt"
    instructions.write_text(session.instructions, "utf-8", errors="replace")
    env |= {"COGNIX_INSTRUCTIONS": str(instructions), "OMP_MCP_TIMEOUT_MS": str(PATIENCE * 1000)}
    argv = [*session.command, *_SWITCHES, "--extension", str(_EXTENSION)]
    return Launch(argv=argv, env=env, wire=OmpWire(session))


def private_folders(parent: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Make them, and return an environment in which omp uses them."""
    root = parent / "omp"
    (agent := root / "agent").mkdir(parents=True)
    for name, path in login_files(env).items():
        if path.exists():
            (root / name).symlink_to(path.absolute())
    settings = model_settings(env)
    disabled = {"disabledProviders": [*settings.get("disabledProviders", ()), *_SOURCES]}
    (config := agent / "config.yml").write_text(json.dumps({**settings, **_SETTINGS, **disabled}))
    return {
        **{name: value for name, value in env.items() if not name.startswith("OTEL_")},
        "OMP_PROFILE": "default",
        "PI_CONFIG_DIR": os.path.relpath(root, owners_home(env)),  # it is always joined to HOME
        "PI_CODING_AGENT_DIR": str(agent),
        "PI_CONFIG_FILES": str(config),  # or an `.env` file could name settings that outrank ours
    }
