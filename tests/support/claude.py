"""Points the real Claude Code at a scripted model."""

from pathlib import Path
from typing import Any

from tests.support.tools import scrubbed_env, tool


def setup(home: Path, model_url: str) -> dict[str, str]:
    """Return the `env` for `[brains.claude]`: a dummy subscription, with `home` as its home."""
    return scrubbed_env(home) | {
        "ANTHROPIC_BASE_URL": model_url,
        "CLAUDE_CODE_OAUTH_TOKEN": "dummy",
    }


def config(env: dict[str, str]) -> dict[str, Any]:
    """Return a service's configuration with the pinned Claude Code as its brain."""
    return {"brain": "claude", "brains": {"claude": {"command": [tool("claude")], "env": env}}}
