"""Reads, from the owner's Grok folder, only what it takes to reach their model."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account, BrainError, Json, JsonObject, decode_text

from ..acp.fields import dig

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
    path = config_file(env)
    try:
        config = tomllib.loads(decode_text(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise BrainError(f"Grok's configuration in {path} cannot be read: {error}") from None
    return {key: _without_agents(config[key]) for key in _KEPT if key in config}


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    """Only a session lists xAI's models. One of the owner's own may need no login."""
    own = list(dig(model_settings(env), "model") or ())
    if auth_file(env).exists() or env.get("XAI_API_KEY"):
        return Account(signed_in=True, models=own)
    return Account(signed_in=None if own else False, models=own)


def _folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("GROK_HOME") or Path(env.get("HOME") or Path.home(), ".grok"))


def _without_agents(value: Json) -> Json:
    """A model's `agent_type` would replace our agent with one that has tools."""
    if isinstance(value, dict):
        return {key: _without_agents(item) for key, item in value.items() if key != "agent_type"}
    return value
