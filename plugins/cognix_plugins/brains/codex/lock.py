"""Starts Codex with our tools, the owner's login and providers, and nothing else of theirs.

It gets a folder of its own and never sees theirs. Both adapters that install as `codex-acp` read
their settings from there, and each ignores those that only the other knows.
"""

import json
from pathlib import Path

from attrs import evolve

from cognix.plugin import BrainError, JsonObject, Launch, Session

from ..acp.fields import text
from . import owner
from .catalog import catalog
from .wire import CodexWire

PATIENCE = 600
_TOKEN = "COGNIX_MCP_TOKEN"
_INHERITED = frozenset(
    {
        "CODEX_ACCESS_TOKEN",
        "CODEX_CA_CERTIFICATE",
        "CODEX_OSS_BASE_URL",
        "CODEX_OSS_PORT",
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
    }
)
"""Codex's variables for logins and providers. Its others, known or not, are dropped.

Among them is `CODEX_PATH`, which would run another binary than the one that was probed.
"""
_DROPPED = ("CODEX_", "OTEL_", "APP_SERVER_LOGS", "DEFAULT_AUTH_REQUEST")
_SWITCHES = {
    # No machine to work on. Only this removes `view_image`, which reads files in any mode.
    "CODEX_EXEC_SERVER_URL": "none",
    "INITIAL_AGENT_MODE": "read-only",
    "NO_BROWSER": "1",
    "NO_COLOR": "1",
}
_FEATURES_OFF = (
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "skill_mcp_dependency_install",
    "skill_search",
    "sleep_tool",
    "tool_suggest",
    "unbounded_connection_retries",
    "unified_exec",
    "view_image",
)
_LOCK = {
    "analytics": {"enabled": False},
    "check_for_update_on_startup": False,
    "cli_auth_credentials_store": "file",
    "features": dict.fromkeys(_FEATURES_OFF, False),
    "include_apps_instructions": False,
    "include_collaboration_mode_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],  # nothing from the folders above ours
    "sandbox_mode": "read-only",
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "tools": {
        "experimental_request_user_input": {"enabled": False},
        "update_plan": {"enabled": False},
    },
    "web_search": "disabled",
}


def launch(session: Session) -> Launch:
    settings = owner.provider_settings(session.env)
    if owner.login_is_in_keyring(settings, session.env):
        raise BrainError(
            "Its login is in the system's keyring, which only your own Codex folder can use. Set "
            '`cli_auth_credentials_store = "file"` in Codex\'s config.toml, and sign in again.'
        )
    if session.model:
        settings["model"] = session.model
    _link(session.keep / "config.toml", _write_config(session, settings))
    for name in owner.SECRETS:  # not copies: a login's token is good for only one refresh
        _link(session.keep / name, owner.folder(session.env) / name)
    env = {
        name: value
        for name, value in session.env.items()
        if name in _INHERITED or not name.startswith(_DROPPED)
    }
    env |= _SWITCHES | {
        "CODEX_HOME": str(session.keep),
        "HOME": str(_home_without_skills(session)),
        _TOKEN: session.mcp_token,
    }
    # Naming the model makes sure of it: a resumed session would keep the one that it last had.
    wire = CodexWire(evolve(session, model=text(settings, "model") or None))
    return Launch(argv=session.command, env=env, wire=wire)


def _write_config(session: Session, settings: JsonObject) -> Path:
    """It goes when the process does, since a provider's settings may hold a key."""
    import tomlkit

    models, prompt = session.scratch / "models.json", session.scratch / "prompt.txt"
    models.write_text(json.dumps({"models": catalog(session.command, session.env, settings)}))
    prompt.write_text(session.instructions, "utf-8", errors="replace")
    server = {
        "url": session.mcp_url,
        "bearer_token_env_var": _TOKEN,
        "default_tools_approval_mode": "approve",  # the gate decides
        "required": True,
        "tool_timeout_sec": PATIENCE,
    }
    ours = {
        "mcp_servers": {"cognix": server},
        "model_catalog_json": str(models),
        "model_instructions_file": str(prompt),
    }
    config = session.scratch / "config.toml"
    config.write_text(tomlkit.dumps(settings | _LOCK | ours), "utf-8")
    return config


def _home_without_skills(session: Session) -> Path:
    """`$name` in a prompt sends a skill from ~/.agents. Cloud logins need the rest of HOME."""
    (home := session.scratch / "home").mkdir()
    for entry in owner.home(session.env).glob("*"):
        if entry.name != ".agents":
            (home / entry.name).symlink_to(entry)
    return home


def _link(path: Path, target: Path) -> None:
    path.unlink(missing_ok=True)
    path.symlink_to(target)
