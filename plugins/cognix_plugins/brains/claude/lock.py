"""Starts Claude Code with our tools, our instructions, the owner's provider and nothing else.

`--tools ""` alone is no lock. It leaves the owner's hooks, plugins, skills, MCP servers, memory and
`CLAUDE.md` in place, and `@file` in a prompt still sends that file.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from cognix.plugin import BrainError, JsonObject, Launch, Session

from .owner import read_provider
from .wire import SERVER, ClaudeWire

PATIENCE_SECONDS = 60

STREAM_FLAGS = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-partial-messages",
    "--thinking-display=summarized",
    "--system-prompt-snapshot=off",  # or a resumed session would keep its old persona
)
ISOLATION_FLAGS = (*("--setting-sources", ""), "--strict-mcp-config", "--no-chrome")
_LOCK_FLAGS = (*("--tools", ""), "--permission-mode=dontAsk", f"--allowedTools=mcp__{SERVER}")
_LOCK_SETTINGS = {
    "autoCompactEnabled": True,
    "crossSessionInbound": "refuse",  # or any of the owner's other sessions could prompt this one
    "disableAllHooks": True,
    "disableClaudeAiConnectors": True,
}
_LOCK_ENV = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # `@file` in a prompt
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_PLUGIN_DIRS": "",
    "CLAUDE_CODE_RESTRICTED": "1",
    "DISABLE_AUTO_COMPACT": "0",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_COMPACT": "0",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    # Each of these would take away our tools or the owner's login, or start a run unasked.
    "CLAUDE_CODE_COORDINATOR_MODE": "0",
    "CLAUDE_CODE_RESUME_INTERRUPTED_TURN": "0",
    "CLAUDE_CODE_SAFE_MODE": "0",
    "CLAUDE_CODE_SIMPLE": "0",
    "ENABLE_TOOL_SEARCH": "false",
    "MCP_TOOL_TIMEOUT": str(PATIENCE_SECONDS * 1000),
}


def launch(session: Session) -> Launch:
    settings, env = isolate(session.env, {})
    direct = _no_proxy(env, session.mcp_url)
    settings["env"] |= direct
    server = {
        "type": "http",
        "url": session.mcp_url,
        "headers": {"Authorization": f"Bearer {session.mcp_token}"},
    }
    files = {
        "mcp-config": json.dumps({"mcpServers": {SERVER: server}}),
        "settings": json.dumps(settings),
        "system-prompt-file": session.instructions,
    }
    options = {
        **{flag: write_private(session.scratch / flag, text) for flag, text in files.items()},
        "model": session.model,
        "resume": session.resume,
        "max-budget-usd": session.budget_usd,
    }
    return Launch(
        argv=[
            *session.command,
            *STREAM_FLAGS,
            *ISOLATION_FLAGS,
            *_LOCK_FLAGS,
            *(f"--{flag}={value}" for flag, value in options.items() if value is not None),
        ],
        env=env | direct,
        wire=ClaudeWire(session.tools),
    )


def isolate(env: Mapping[str, str], more: Mapping[str, str]) -> tuple[JsonObject, dict[str, str]]:
    """Settings and an environment with the owner's provider, and nothing else of theirs."""
    provider, variables = read_provider(env)
    theirs = {**env, **variables}
    pinned = {**_LOCK_ENV, **_extra_body(theirs), **more}
    # `env` in ~/.claude.json outranks the environment, and only a settings file outranks that.
    return provider | _LOCK_SETTINGS | {"env": pinned}, theirs | pinned


def _no_proxy(env: Mapping[str, str], url: str) -> dict[str, str]:
    """Keep our tool calls, and their token, away from the owner's HTTP proxy."""
    hosts = env.get("no_proxy") or env.get("NO_PROXY")
    if hosts != "*":
        hosts = ",".join(filter(None, [hosts, urlsplit(url).hostname]))
    return dict.fromkeys(["no_proxy", "NO_PROXY"], hosts)


def _extra_body(env: Mapping[str, str]) -> dict[str, str]:
    """Keep the fields that a gateway needs in each request, but none that adds a tool."""
    name = "CLAUDE_CODE_EXTRA_BODY"
    try:
        fields = json.loads(env.get(name) or "{}").items()
    except (ValueError, AttributeError):
        raise BrainError(f"{name} must be a JSON object.") from None
    return {name: json.dumps({k: v for k, v in fields if k not in ("mcp_servers", "tools")})}


def write_private(path: Path, text: str) -> Path:
    path.touch(mode=0o600)
    path.write_text(text, encoding="utf-8")
    return path
