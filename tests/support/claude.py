"""Points the real Claude Code at a scripted model."""

from pathlib import Path
from typing import Any

from cognix_plugins.brains.claude.probe import PROBE
from tests.support.tools import scrubbed_env, tool


def setup(home: Path, model_url: str) -> dict[str, str]:
    """Return the `env` for `[brains.claude]`: a dummy subscription, with `home` as its home."""
    env = {**scrubbed_env(home), **PROBE.connect(home, model_url)}
    (home / ".claude.json").unlink()  # it would outrank what a test changes
    return env


def config(env: dict[str, str], **settings: Any) -> dict[str, Any]:
    """Return a service's configuration with the pinned Claude Code as its brain, unprobed."""
    brain = {"command": [tool("claude")], "env": env, "allow_unproven": True, **settings}
    return {"brain": "claude", "brains": {"claude": brain}}
