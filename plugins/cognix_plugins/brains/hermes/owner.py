"""Finds, in the owner's Hermes home, only what it takes to reach their model."""

import re
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import JsonObject
from cognix.plugin.frames import dig

from .._shared.config import owners_home, parse_yaml, read_settings, read_text

_KEPT = (
    "providers",
    "custom_providers",
    "credential_pool_strategies",
    "secrets",
    "bedrock",
    "vertex",
    "openrouter",
    "model_catalog",
    "prompt_caching",
    "network",
    # Older files have these beside `model`, not in it.
    "provider",
    "base_url",
    "api_base",
    "context_length",
)
_ABOUT_PROVIDERS = re.compile(
    r"HERMES_(INFERENCE_PROVIDER|CA_BUNDLE|SHARED_AUTH_DIR|DISABLE_LAZY_INSTALLS"
    r"|LAZY_INSTALL_TARGET|\w+_BASE_URL|\w+_TIMEOUT(_SECONDS)?)"
)
_VARIABLE = re.compile(r"\s*(?:export\s+)?'?(\w*)")


def root(env: Mapping[str, str]) -> Path:
    """The folder of the default profile, which holds the others."""
    folder = _named_home(env)
    return folder.parent.parent if folder.parent.name == "profiles" else folder


def home(env: Mapping[str, str]) -> Path:
    """The folder of the profile that a plain `hermes` would use."""
    folder = _named_home(env)
    if folder != root(env):
        return folder
    profile = read_text(folder / "active_profile").strip()
    return folder if profile in ("", "default") else folder / "profiles" / profile


def login_files(env: Mapping[str, str]) -> list[Path]:
    return [home(env) / name for name in ("auth.json", ".env", "config.yaml")]


def provider_settings(env: Mapping[str, str]) -> JsonObject:
    config = read_settings(home(env) / "config.yaml", parse_yaml)
    model = config.get("model") or {}
    model = dict(model) if isinstance(model, dict) else {"default": str(model)}
    model.pop("openai_runtime", None)  # would hand each turn to Codex, with all of its tools
    installs = dig(config, "security", "allow_lazy_installs")  # of a provider's SDK, at first use
    security = {} if installs is None else {"allow_lazy_installs": installs}
    kept = {key: config[key] for key in _KEPT if key in config}
    return kept | {"model": model, "security": security}


def is_inherited(variable: str) -> bool:
    """Hermes' variables for logins and providers are. Its others, known or not, are dropped."""
    return not variable.startswith("HERMES_") or bool(_ABOUT_PROVIDERS.fullmatch(variable))


def dotenv(env: Mapping[str, str]) -> str:
    """Their `.env`, where Hermes keeps keys, less its switches: it overrides the environment."""
    lines = read_text(home(env) / ".env").splitlines()
    return "".join(f"{line}\n" for line in lines if is_inherited(_VARIABLE.findall(line)[0]))


def _named_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HERMES_HOME") or owners_home(env) / ".hermes").absolute()
