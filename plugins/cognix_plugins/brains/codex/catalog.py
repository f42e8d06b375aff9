"""The models that Codex may use, with no tools attached to them.

A model's entry in the catalog switches on tools that no setting switches off, such as a
JavaScript runner and sub-agents, and Codex downloads new entries as it runs. Given a catalog of
ours, it downloads none.
"""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence

from cognix.plugin import BrainError, JsonObject, decode_text
from cognix.plugin.frames import items, objects, text

from .._shared.config import ask, owners_home
from .owner import folder

_SECONDS = 18
_ZED_DEFAULT = "gpt-5.5"
"""The default model of Zed's adapter, which cannot list its own."""
_NO_TOOLS: JsonObject = {
    "apply_patch_tool_type": None,
    "base_instructions": "",
    "experimental_supported_tools": [],
    "model_messages": None,
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}
_PLAIN = {
    "context_window": 272_000,
    "priority": 0,
    "support_verbosity": False,
    "supported_in_api": True,
    "supported_reasoning_levels": [],
    "supports_parallel_tool_calls": False,
    "supports_reasoning_summaries": False,
    "truncation_policy": {"mode": "tokens", "limit": 10_000},
    "visibility": "list",
}


def catalog(
    command: Sequence[str], env: Mapping[str, str], settings: JsonObject
) -> list[JsonObject]:
    """The known models and the chosen one, with no tools."""
    entries = known(command, env, settings)
    return [entry | _NO_TOOLS for entry in entries + chosen_entry(entries, settings)]


def text_only(entries: list[JsonObject]) -> set[str]:
    """Codex takes a model to see pictures unless its entry says otherwise."""
    return {
        text(entry, "slug")
        for entry in entries
        if "input_modalities" in entry and "image" not in items(entry, "input_modalities")
    }


def chosen_entry(entries: list[JsonObject], settings: JsonObject) -> list[JsonObject]:
    """A plain entry for the chosen model, unless it is among these."""
    chosen = text(settings, "model") or ("" if entries else _ZED_DEFAULT)
    if chosen and all(entry.get("slug") != chosen for entry in entries):
        return [{**_PLAIN, "slug": chosen, "display_name": chosen}]
    return []


def known(command: Sequence[str], env: Mapping[str, str], settings: JsonObject) -> list[JsonObject]:
    """The owner's own catalog, or else the built-in one if the adapter can list it."""
    own = text(settings, "model_catalog_json")
    return _read(own, env) if own else _built_in(command, env)


def _read(name: str, env: Mapping[str, str]) -> list[JsonObject]:
    path = owners_home(env) / name[2:] if name.startswith("~/") else folder(env) / name
    try:
        return objects(json.loads(decode_text(path.read_bytes())), "models")
    except (OSError, ValueError, RecursionError) as error:
        raise BrainError(f"Codex's model catalog in {path} cannot be read: {error}") from None


def _built_in(command: Sequence[str], env: Mapping[str, str]) -> list[JsonObject]:
    with tempfile.TemporaryDirectory() as empty:
        try:
            argv = [*command, "cli", "debug", "models", "--bundled"]
            listing = ask(argv, {**env, "CODEX_HOME": empty}, empty, _SECONDS)
            return objects(json.loads(listing.stdout), "models")
        except (OSError, ValueError, subprocess.CalledProcessError):
            return []
        except subprocess.TimeoutExpired:
            raise BrainError(f"It did not list its models within {_SECONDS} seconds.") from None
