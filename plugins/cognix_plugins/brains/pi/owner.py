"""Reads, from the owner's Pi folder, only what it takes to reach their model."""

import json
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import BrainError, JsonObject, decode_text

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
        return Path(env.get("HOME") or Path.home()) / path.relative_to("~")
    return path.absolute()


def login_files(env: Mapping[str, str]) -> list[Path]:
    return [folder(env) / name for name in ("auth.json", "models.json", "settings.json")]


def model_settings(env: Mapping[str, str]) -> JsonObject:
    """The owner's choice of model, and how they talk to it."""
    path = folder(env) / "settings.json"
    try:
        settings = json.loads(decode_text(path.read_bytes()).strip() or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise BrainError(f"Pi's settings in {path} cannot be read: {error}") from None
    if not isinstance(settings, dict):
        raise BrainError(f"Pi's settings in {path} are not a JSON object.")
    return {key: settings[key] for key in _KEPT if key in settings}
