"""Whether the owner has signed in to Codex, and the models that it knows."""

from collections.abc import Mapping, Sequence

from cognix.plugin import Account

from .._shared.fields import text
from .catalog import catalog
from .owner import folder, provider_settings, uses_openai


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    settings = provider_settings(env)
    entries = catalog(command, env, settings)
    models = [text(entry, "slug") for entry in entries if entry.get("visibility") == "list"]
    if uses_openai(settings):
        return Account(signed_in=(folder(env) / "auth.json").exists(), models=models)
    key = text(settings, "model_providers", text(settings, "model_provider"), "env_key")
    return Account(signed_in=True if env.get(key) else None, models=models)
