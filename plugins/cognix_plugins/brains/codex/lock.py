"""Starts Codex with our tools, the owner's login and providers, and nothing else of theirs.

It gets a folder of its own and never sees theirs. Both adapters that install as `codex-acp` read
their settings from there, and each ignores those that only the other knows.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from cognix.plugin import BrainError, Job, JsonObject, Launch, Session
from cognix.plugin.frames import text

from .._shared.config import owners_home
from . import owner
from .catalog import catalog, text_only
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
    "INITIAL_AGENT_MODE": "read-only",
    "NO_BROWSER": "1",
    "NO_COLOR": "1",
}
FEATURES_OFF = (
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
_ALWAYS = {
    "analytics": {"enabled": False},
    "check_for_update_on_startup": False,
    "cli_auth_credentials_store": "file",
    "project_doc_max_bytes": 0,
    "web_search": "disabled",
}
_LOCK = {
    "features": dict.fromkeys(FEATURES_OFF, False),
    "include_apps_instructions": False,
    "include_collaboration_mode_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_root_markers": [],  # nothing from the folders above ours
    "sandbox_mode": "read-only",
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "tools": {
        "experimental_request_user_input": {"enabled": False},
        "update_plan": {"enabled": False},
    },
}


def launch(session: Session) -> Launch:
    settings = usable_settings(session.env)
    if session.model:
        settings["model"] = session.model
    models = catalog(session.command, session.env, settings)
    prompt = session.scratch / "prompt.txt"
    prompt.write_text(session.instructions, "utf-8", errors="replace")
    server = {
        "url": session.mcp_url,
        "bearer_token_env_var": _TOKEN,
        "default_tools_approval_mode": "approve",  # the gate decides
        "required": True,
        "tool_timeout_sec": PATIENCE,
    }
    ours = {"mcp_servers": {"cognix": server}, "model_instructions_file": str(prompt)}
    env = confine(session, settings | _LOCK | ours, models) | {
        # No machine to work on. Only this removes `view_image`, which reads files in any mode.
        "CODEX_EXEC_SERVER_URL": "none",
        "HOME": str(_home_without_skills(session)),
        _TOKEN: session.mcp_token,
    }
    # Naming the model makes sure of it: a resumed session would keep the one that it last had.
    wire = CodexWire(evolve(session, model=text(settings, "model") or None))
    wire.text_only_models = text_only(models)
    return Launch(argv=session.command, env=env, wire=wire)


def usable_settings(env: Mapping[str, str]) -> JsonObject:
    settings = owner.provider_settings(env)
    if owner.login_is_in_keyring(settings, env):
        raise BrainError(
            "Its login is in the system's keyring, which only your own Codex folder can use. Set "
            '`cli_auth_credentials_store = "file"` in Codex\'s config.toml, and sign in again.'
        )
    return settings


def confine(start: Session | Job, config: JsonObject, models: list[JsonObject]) -> dict[str, str]:
    """Make `keep` a Codex folder with the owner's login, and give the environment that uses it."""
    import tomlkit

    if models:
        (listing := start.scratch / "models.json").write_text(json.dumps({"models": models}))
        config = config | {"model_catalog_json": str(listing)}
    # It goes when the process does, since a provider's settings may hold a key.
    (file := start.scratch / "config.toml").write_text(tomlkit.dumps(config | _ALWAYS), "utf-8")
    _link(start.keep / "config.toml", file)
    for name in owner.SECRETS:  # not copies: a login's token is good for only one refresh
        _link(start.keep / name, owner.folder(start.env) / name)
    env = {
        name: value
        for name, value in start.env.items()
        if name in _INHERITED or not name.startswith(_DROPPED)
    }
    return env | _SWITCHES | {"CODEX_HOME": str(start.keep)}


def _home_without_skills(session: Session) -> Path:
    """`$name` in a prompt sends a skill from ~/.agents. Cloud logins need the rest of HOME."""
    (home := session.scratch / "home").mkdir()
    for entry in owners_home(session.env).glob("*"):
        if entry.name != ".agents":
            (home / entry.name).symlink_to(entry)
    return home


def _link(path: Path, target: Path) -> None:
    path.unlink(missing_ok=True)
    path.symlink_to(target)
