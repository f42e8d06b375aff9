"""Which of OpenCode's models cannot see pictures. It does not say so over ACP."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from cognix.plugin import Json, JsonObject
from cognix.plugin.frames import dig, items

from .._shared.config import owners_home


def text_only(env: Mapping[str, str], settings: JsonObject) -> set[str]:
    """By the owner's settings, and else by the catalog that OpenCode last downloaded."""
    inputs = {
        name: items(model, "modalities", "input") for name, _, model in _models(_catalog(env))
    }
    for name, provider, model in _models(settings.get("provider")):
        known = inputs.get(f"{name.partition('/')[0]}/{dig(model, 'id')}") or inputs.get(name)
        if given := items(model, "modalities", "input") or known:
            inputs[name] = given
        elif dig(provider, "npm"):  # a provider of the owner's own, of which it knows no more
            inputs[name] = ["text"]
    return {name for name, kinds in inputs.items() if "image" not in kinds}


def _models(providers: Json) -> Iterator[tuple[str, Json, Json]]:
    for prefix, provider in providers.items() if isinstance(providers, dict) else ():
        if isinstance(models := dig(provider, "models"), dict):
            yield from ((f"{prefix}/{key}", provider, model) for key, model in models.items())


def _catalog(env: Mapping[str, str]) -> Json:
    cache = Path(env.get("XDG_CACHE_HOME") or owners_home(env) / ".cache")
    path = Path(env.get("OPENCODE_MODELS_PATH") or cache / "opencode/models.json")
    try:
        return json.loads(path.read_bytes(), object_hook=_slim)
    except (OSError, ValueError, RecursionError):
        return {}


def _slim(record: JsonObject) -> JsonObject:
    """The catalog has thousands of models, and only this of each is worth the memory."""
    return {"modalities": record["modalities"]} if "modalities" in record else record
