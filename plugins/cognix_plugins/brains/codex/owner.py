"""Reads, from the owner's Codex folder, only what it takes to reach their model."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import JsonObject
from cognix.plugin.frames import dig, text

from .._shared.config import owners_home, read_settings

SECRETS = ("auth.json", ".env")
"""The files that hold logins and keys. Cognix never opens them."""
_KEPT = (
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_chatgpt_workspace_id",
    "forced_login_method",
    "model",
    "model_auto_compact_token_limit",
    "model_catalog_json",
    "model_context_window",
    "model_provider",
    "model_providers",
    "model_reasoning_effort",
    "model_reasoning_summary",
    "model_verbosity",
    "openai_base_url",
    "service_tier",
)


def folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or owners_home(env) / ".codex").absolute()


def login_files(env: Mapping[str, str]) -> list[Path]:
    return [folder(env) / name for name in (*SECRETS, "config.toml")]


def provider_settings(env: Mapping[str, str]) -> JsonObject:
    """The owner's providers and choice of model, with their default profile laid over them."""
    config = read_settings(folder(env) / "config.toml", tomllib.loads)
    if isinstance(profile := dig(config, "profiles", text(config, "profile")), dict):
        config |= profile
    return {key: config[key] for key in _KEPT if key in config}


def uses_openai(settings: JsonObject) -> bool:
    return text(settings, "model_provider") in ("", "openai")


def login_is_in_keyring(settings: JsonObject, env: Mapping[str, str]) -> bool:
    """Codex files it there under the path of its folder, so no other folder can find it."""
    return (
        uses_openai(settings)
        and settings.get("cli_auth_credentials_store") in ("keyring", "auto")
        and not (folder(env) / "auth.json").exists()
    )
