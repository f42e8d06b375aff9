"""Points the real OpenCode at a scripted model."""

from pathlib import Path
from typing import Any

from cognix_plugins.brains.opencode.probe import PROBE
from tests.support.tools import scrubbed_env


def config_file(home: Path) -> Path:
    return home / ".config/opencode/opencode.json"


def setup(home: Path, model_url: str) -> dict[str, str]:
    """Write an owner's config under `home`, and return the environment that goes with it.

    The models are `scripted/one`, the default, and `scripted/two`. No other provider is enabled,
    and a download shows up in the model's strays.
    """
    return {**scrubbed_env(home), **PROBE.connect(home, model_url)}


def config(env: dict[str, str]) -> dict[str, Any]:
    """Return a service's configuration with the pinned OpenCode as its brain, unprobed."""
    return {"brain": "opencode", "brains": {"opencode": {"env": env, "allow_unproven": True}}}
