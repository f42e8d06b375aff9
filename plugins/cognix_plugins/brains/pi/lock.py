"""Starts Pi with our tools, the owner's providers, and nothing else of theirs.

Pi's switches are not enough: it would still add the owner's `APPEND_SYSTEM.md`, run their
`npmCommand` and migrate their files. So it gets a configuration folder of its own.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import JsonObject, Launch, Session
from cognix.plugin.frames import text

from . import owner
from .wire import PiWire

_EXTENSION = Path(__file__).with_name("tools.mjs")
SWITCHES = (
    "--offline",  # no updates and no telemetry; providers are still reached
    "--no-builtin-tools",
    "--no-extensions",
    "--no-skills",
    "--no-prompt-templates",
    "--no-themes",
    "--no-context-files",
)
_SETTINGS: JsonObject = {
    "retry": {"provider": {"maxRetries": 0}},  # these are silent; Pi reports its own, which stay
    "cacheWarming": "off",  # or later versions send paid requests between turns
}


def launch(session: Session) -> Launch:
    settings = owner.model_settings(session.env)
    tuning = settings.get("compaction")
    settings["compaction"] = (tuning if isinstance(tuning, dict) else {}) | {"enabled": True}
    prompt = session.scratch / "instructions.md"
    prompt.write_text(session.instructions, "utf-8", errors="replace")
    argv = [
        *session.command,
        *SWITCHES,
        *("--mode", "rpc"),
        *("--extension", str(_EXTENSION)),
        *("--tools", ",".join(session.tools)),
        *("--system-prompt", str(prompt)),
        *("--session", str(session.keep / "conversation.jsonl")),
        *_model_options(session.model, settings),
    ]
    env = private_env(session.env, session.scratch, settings)
    env |= {"COGNIX_MCP_URL": session.mcp_url, "COGNIX_MCP_TOKEN": session.mcp_token}
    return Launch(argv=argv, env=env, wire=PiWire(session.tools, resume=session.resume))


def private_env(env: Mapping[str, str], scratch: Path, settings: JsonObject) -> dict[str, str]:
    """Make a configuration folder in `scratch`, and give the environment that leads Pi to it."""
    (private := scratch / "agent").mkdir()
    (private / "settings.json").write_text(json.dumps(settings | _SETTINGS))
    # Links, not copies: Pi renews an OAuth login in place, and the old token then stops working.
    for name in ("auth.json", "models.json", "models-store.json"):
        if (theirs := owner.folder(env) / name).exists():
            (private / name).symlink_to(theirs)
    return {**env, "PI_CODING_AGENT_DIR": str(private), "TMPDIR": str(scratch)}


def _model_options(chosen: str | None, settings: JsonObject) -> list[str]:
    """Name the provider. Left to itself, Pi swaps one that is missing for any other."""
    provider, model = text(settings, "defaultProvider"), text(settings, "defaultModel")
    if chosen:
        provider, model = chosen.split("/", 1) if "/" in chosen else (provider, chosen)
    if not model:
        return []
    return ["--provider", provider, "--model", model] if provider else ["--model", model]
