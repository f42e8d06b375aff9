"""Starts OpenCode with our tools, the owner's providers, and nothing else of theirs.

Laying settings over the owner's is not enough: their `instructions` are added to ours, their
MCP servers start, their custom tools are imported, and OpenCode writes to their files. So it
gets a configuration folder of its own, and never sees theirs.
"""

import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from cognix.plugin import JsonObject, Launch, Session

from .models import text_only
from .owner import chosen_model, provider_settings
from .wire import OpenCodeWire

_INHERITED = frozenset(
    {
        "OPENCODE_API_KEY",
        "OPENCODE_AUTH_CONTENT",
        "OPENCODE_CONSOLE_TOKEN",
        "OPENCODE_DB",
        "OPENCODE_DISABLE_CHANNEL_DB",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_ENABLE_EXPERIMENTAL_MODELS",
        "OPENCODE_GITLAB_AUTH_CLIENT_ID",
        "OPENCODE_MODELS_PATH",
        "OPENCODE_MODELS_URL",
    }
)
"""OpenCode's variables for logins and models. Its others, known or not, are dropped."""
_SWITCHES = {
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",  # nothing from the folders above ours
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
    "OPENCODE_PRINT_LOGS": "1",  # the only place where it tells of retries
    "OPENCODE_LOG_LEVEL": "INFO",
}


def launch(session: Session) -> Launch:
    home, cwd = session.scratch, session.cwd.resolve()
    settings = provider_settings(session.env)
    env = confine(session.env, settings | _lock(session), home=home, cwd=cwd)
    # It does not look for `{file:...}` or `{env:...}` in a file that it has pulled in.
    (home / "opencode/prompt.txt").write_text(session.instructions, "utf-8", errors="replace")
    # Naming the model makes sure of it: a resumed session would keep the one that it last had.
    model = session.model or chosen_model(settings)
    wire = OpenCodeWire(evolve(session, cwd=cwd, model=model))
    wire.text_only_models = text_only(session.env, settings)
    return Launch(argv=session.command, env=env, wire=wire)


def confine(env: Mapping[str, str], config: JsonObject, *, home: Path, cwd: Path) -> dict[str, str]:
    """Write `config` under `home`, and give the environment in which OpenCode sees no other."""
    prevent_download(cwd)
    return private_env(env, config, home) | {
        "OPENCODE_PURE": "1",  # no outside plugins; the built-in ones that sign in stay
        # A second loader ignores the switches, and runs the plugins in any `.opencode` above the
        # working folder, unless that folder is itself the configuration folder.
        "OPENCODE_CONFIG_DIR": str(cwd),
        "GIT_DIR": os.devnull,  # or it writes to a repository that our folder happens to be in
    }


def private_env(env: Mapping[str, str], config: JsonObject, home: Path) -> dict[str, str]:
    """Write `config` under `home`, and give the environment that makes it the owner's."""
    prevent_download(home / "opencode")
    # OpenCode finds `{file:...}` in the raw text, where an escaped path would not be found.
    raw = json.dumps(config, ensure_ascii=False)
    (home / "opencode/opencode.json").write_text(raw, "utf-8", errors="backslashreplace")
    kept = {
        name: value
        for name, value in env.items()
        if name in _INHERITED or not name.startswith(("OPENCODE_", "OTEL_"))
    }
    private = {
        "XDG_CONFIG_HOME": str(home),
        "OPENCODE_TEST_HOME": str(home),  # hides ~/.opencode, yet cloud logins under HOME work
        "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(),  # `acp` also listens on a port
        "TMPDIR": str(home),  # it leaves unpacked libraries behind
    }
    return kept | _SWITCHES | private


def prevent_download(folder: Path) -> None:
    """OpenCode installs its plugin kit in each configuration folder that seems to lack it."""
    installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    (folder / "package-lock.json").write_text(json.dumps(installed))


def _lock(session: Session) -> JsonObject:
    permission = {"*": "deny"} | {f"cognix_{tool}": "allow" for tool in session.tools}
    ours = {"mode": "primary", "prompt": "{file:prompt.txt}", "permission": permission}
    # `title` costs a request; a resumed session would go back to the agent that it last had.
    others = {name: {"disable": True} for name in ("title", "build", "plan", "general", "explore")}
    return {
        "default_agent": "cognix",
        "agent": {"cognix": ours, **others},
        "permission": {"*": "deny"},
        "share": "disabled",
        "snapshot": False,
    }
