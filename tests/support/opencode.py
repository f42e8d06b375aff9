"""Points the real OpenCode at a scripted model."""

import json
from pathlib import Path

from tests.support.tools import scrubbed_env


def config_file(home: Path) -> Path:
    return home / ".config/opencode/opencode.json"


def setup(home: Path, model_url: str) -> dict[str, str]:
    """Write an owner's config under `home`, and return the environment that goes with it.

    The models are `scripted/one`, the default, and `scripted/two`. No other provider is enabled.
    """
    model = {"cost": {"input": 1, "output": 1}, "limit": {"context": 1_000_000, "output": 8000}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": "dummy"},
        "models": {"one": model, "two": model},
    }
    config = {
        "model": "scripted/one",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
    }
    config_file(home).parent.mkdir(parents=True, exist_ok=True)
    config_file(home).write_text(json.dumps(config))
    return scrubbed_env(home) | {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_registry": f"{model_url}/npm/",  # a download shows up in the model's strays
    }
