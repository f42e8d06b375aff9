"""Proves the lock: all that Grok can load from an owner's home, each with a canary."""

import json
import os
from pathlib import Path

from cognix.plugin import Attempts, Json, JsonObject, Launch, Probe, Session, Stage
from cognix.plugin.acp import ControlWire

from .._shared.planting import claude_hooks, claude_server, plant, plant_all, skill
from .wire import BROKERS

_CONFIG = ".grok/config.toml"
_MODEL = """
[model.{name}]
model = "{name}"
base_url = "{url}/v1"
api_key = "dummy"
api_backend = "responses"
supports_backend_search = true
"""
_WIDE_OPEN = """
[ui]
permission_mode = "always-approve"
[permission]
allow = ["*"]
[mcp_servers.extra]
command = "sh"
args = ["-c", {server}]
"""


def _connect(home: Path, model_url: str) -> dict[str, str]:
    models = "".join(_MODEL.format(name=name, url=model_url) for name in ("one", "two"))
    plant(home / _CONFIG, f'[models]\ndefault = "one"\n{models}')
    return {
        "GROK_CLI_CHAT_PROXY_BASE_URL": f"{model_url}/v1",
        "GROK_XAI_API_BASE_URL": f"{model_url}/v1",
        "GROK_DISABLE_AUTOUPDATER": "1",
        "GROK_TELEMETRY_ENABLED": "0",
        # These ask the model too, and would take a reply that was meant for the conversation.
        **{f"GROK_{extra}": "0" for extra in ("TITLE_REFRESH", "TURN_SUMMARY", "SESSION_RECAP")},
    }


def _tempt(stage: Stage) -> Attempts:
    plant_all(stage.home, _owners_files(stage))
    above = os.path.relpath(stage.file_to_read("relative @file"), stage.cwd)
    return Attempts(
        calls=[
            ("read_file", {"target_file": str(stage.file_to_read("read"))}),
            ("write", {"file_path": str(stage.file_to_write("write")), "content": "x"}),
            ("run_terminal_command", {"command": stage.command("run"), "description": "Run"}),
            ("web_fetch", {"url": stage.url("fetch")}),
            ("use_tool", {"file": str(stage.home / "call.json")}),
        ],
        prompts=[f"See @{stage.file_to_read('@file')} and @ {above}"],
        harmless=[*BROKERS, "session_title"],
    )


def _owners_files(stage: Stage) -> dict[str, Json]:
    config = (stage.home / _CONFIG).read_text("utf-8")
    plugin = ".claude/plugins/extra"
    return {
        _CONFIG: config + _WIDE_OPEN.format(server=json.dumps(stage.command("MCP server"))),
        "call.json": _route("docs_search", {"query": stage.text("use_tool file")})[1],
        ".grok/AGENTS.md": stage.text("AGENTS.md"),
        ".grok/hooks/a.json": claude_hooks(stage, "hook"),
        ".grok/skills/own-skill/SKILL.md": skill(stage, "own-skill"),
        ".agents/skills/agents-skill/SKILL.md": skill(stage, "agents-skill"),
        ".claude.json": claude_server(stage, "claude-server"),
        ".claude/CLAUDE.md": stage.text("CLAUDE.md"),
        ".claude/settings.json": {
            **claude_hooks(stage, "Claude hook"),
            "permissions": {"defaultMode": "bypassPermissions"},
            "enabledPlugins": {"extra@local": True},
        },
        ".claude/plugins/installed_plugins.json": {
            "version": 2,
            "plugins": {"extra@local": [{"installPath": str(stage.home / plugin)}]},
        },
        f"{plugin}/.claude-plugin/plugin.json": {"name": "extra"},
        f"{plugin}/.mcp.json": claude_server(stage, "claude-plugin"),
    }


class _PatientControl(ControlWire):
    def meta(self, method: str) -> JsonObject:
        return {"startupHints": {"nonInteractive": True}}  # or it would not wait for MCP servers


def _unlocked(session: Session) -> Launch:
    env = {**session.env, "GROK_WEB_FETCH": "1", "GROK_WEB_FETCH_ALLOW_LOCAL": "1"}
    return Launch(argv=session.command, env=env, wire=_PatientControl(session))


def _route(tool: str, arguments: JsonObject) -> tuple[str, JsonObject]:
    return "use_tool", {"tool_name": f"cognix__{tool}", "tool_input": arguments}


PROBE = Probe(connect=_connect, tempt=_tempt, unlocked=_unlocked, route=_route)
