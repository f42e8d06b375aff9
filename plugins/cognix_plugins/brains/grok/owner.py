"""Reads, from the owner's Grok folder, only what it takes to reach their model."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import Json, JsonObject

from .._shared.config import owners_home, read_settings

_KEPT = (
    "auth",
    "auth_provider",
    "endpoints",
    "grok_com_config",
    "model",
    "model_providers",
    "models",
)


def auth_file(env: Mapping[str, str]) -> Path:
    return Path(env.get("GROK_AUTH_PATH") or _folder(env) / "auth.json")


def config_file(env: Mapping[str, str]) -> Path:
    return _folder(env) / "config.toml"


def model_settings(env: Mapping[str, str]) -> JsonObject:
    config = read_settings(config_file(env), tomllib.loads)
    return {key: _without_agents(config[key]) for key in _KEPT if key in config}


def _folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("GROK_HOME") or owners_home(env) / ".grok")


def _without_agents(value: Json) -> Json:
    """A model's `agent_type` would replace our agent with one that has tools."""
    if isinstance(value, dict):
        return {key: _without_agents(item) for key, item in value.items() if key != "agent_type"}
    return value
