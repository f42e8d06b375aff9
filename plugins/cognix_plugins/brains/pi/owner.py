"""Reads, from the owner's Pi folder, only what it takes to reach their model."""

import json
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import JsonObject

from .._shared.config import owners_home, read_settings

_KEPT = (
    "defaultProvider",
    "defaultModel",
    "defaultThinkingLevel",
    "enabledModels",
    "thinkingBudgets",
    "transport",
    "httpProxy",
    "httpIdleTimeoutMs",
    "compaction",
)


def folder(env: Mapping[str, str]) -> Path:
    path = Path(env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")
    if path.is_relative_to("~"):
        return owners_home(env) / path.relative_to("~")
    return path.absolute()


def login_files(env: Mapping[str, str]) -> list[Path]:
    return [folder(env) / name for name in ("auth.json", "models.json", "settings.json")]


def model_settings(env: Mapping[str, str]) -> JsonObject:
    """The owner's choice of model, and how they talk to it."""
    settings = read_settings(folder(env) / "settings.json", json.loads)
    return {key: settings[key] for key in _KEPT if key in settings}
