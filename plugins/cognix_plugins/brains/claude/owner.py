"""The little that we take from the owner's own Claude Code set-up, such as their provider."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from cognix.plugin import BrainError, JsonObject

from .._shared.config import owners_home, read_settings

# Chosen by name, so that a setting from a later version stays out until it has been looked at.
_PROVIDER_KEYS = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "cleanupPeriodDays",  # without it, the CLI would delete transcripts that the owner keeps
    "effortLevel",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "gcpAuthRefresh",
    "model",
    "modelOverrides",
    "proxyAuthHelper",
)
# In a settings file these are meant for the CLI's own children. They must not move the CLI.
_PLACES = ("CLAUDE_CONFIG_DIR", "HOME", "PATH")


def login_files(env: Mapping[str, str]) -> Sequence[Path]:
    own = folder(env)
    account = (own if env.get("CLAUDE_CONFIG_DIR") else own.parent) / ".claude.json"
    return [own / ".credentials.json", own / "settings.json", account]


def read_provider(env: Mapping[str, str]) -> tuple[JsonObject, dict[str, str]]:
    """Return the provider's settings and the variables from the owner's `settings.json`."""
    path = folder(env) / "settings.json"
    settings = read_settings(path, json.loads)
    variables = settings.get("env") or {}
    if not isinstance(variables, dict):
        raise BrainError(f"`env` in {path} must be an object of names and values.")
    return (
        {key: settings[key] for key in _PROVIDER_KEYS if key in settings},
        {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in variables.items()
            if name not in _PLACES and value is not None
        },
    )


def folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or owners_home(env) / ".claude")
