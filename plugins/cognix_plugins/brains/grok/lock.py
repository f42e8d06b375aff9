"""Starts Grok with our tools, the owner's login and models, and nothing else of theirs.

It gets a HOME of its own as well as its own folder: it also loads what the owner set up for other
agents, and no switch stops it from starting the servers of their Claude Code plugins.
"""

from cognix.plugin import JsonObject, Launch, Session

from .owner import auth_file, model_settings
from .wire import GrokWire

_INHERITED = (
    "GROK_AUTH",
    "GROK_CLI_CHAT_PROXY_BASE_URL",
    "GROK_CODE_XAI_API_KEY",
    "GROK_DEFAULT_MODEL",
    "GROK_DEPLOYMENT_KEY",
    "GROK_DISABLE_API_KEY_AUTH",
    "GROK_EXTRA_CA_BUNDLE",
    "GROK_FORCE_LOGIN_TEAM_ID",
    "GROK_MODELS_",
    "GROK_OAUTH2_",
    "GROK_OIDC_",
    "GROK_XAI_API_BASE_URL",
)
"""How Grok's variables for logins and models begin. Its others, known or not, are dropped."""
_OFF = (
    "BACKEND_SEARCH",  # web and X search, which run at xAI
    "CAMPAIGNS",  # settings that xAI sends
    "FEEDBACK_ENABLED",
    "MANAGED_MCPS_ENABLED",  # the connectors of the owner's account
    "MANAGED_MCP_GATEWAY_TOOLS_ENABLED",
    "MEMORY",
    "PROMPT_SUGGESTIONS",
    "SESSION_RECAP",
    "SUBAGENTS",
    "TELEMETRY_ENABLED",
    "TELEMETRY_TRACE_UPLOAD",
    "TITLE_REFRESH",
    "TURN_SUMMARY",
    "WORKFLOWS",
)
_SETTINGS: JsonObject = {
    "cli": {"auto_update": False, "use_leader": False},
    "permission": {
        "allow": ["MCPTool(cognix__*)"],
        # `use_tool` can take its arguments from a file, and only the rule for `Read` stops that.
        "deny": ["Read", "Edit", "Grep", "Bash", "WebFetch", "WebSearch"],
    },
}


def launch(session: Session) -> Launch:
    import tomlkit

    (folder := session.keep / "grok").mkdir(exist_ok=True)
    config = {**model_settings(session.env), **_SETTINGS}
    # It can hold a key of the owner's, so it goes when the process does.
    (session.scratch / "config.toml").write_text(tomlkit.dumps(config), "utf-8")
    (folder / "config.toml").unlink(missing_ok=True)
    (folder / "config.toml").symlink_to(session.scratch / "config.toml")
    env = {
        name: value
        for name, value in session.env.items()
        if name.startswith(_INHERITED) or not name.startswith(("GROK_", "OTEL_"))
    }
    env |= {f"GROK_{switch}": "0" for switch in _OFF} | {
        "HOME": str(session.scratch),
        "GROK_HOME": str(folder),
        "GROK_AUTH_PATH": str(auth_file(session.env)),  # so that a refreshed token stays theirs
        "GROK_DISABLE_AUTOUPDATER": "1",
        "GROK_MAX_MCP_OUTPUT_BYTES": "1000000",  # the rest would go to a file that it cannot read
    }
    return Launch(argv=session.command, env=env, wire=GrokWire(session))
