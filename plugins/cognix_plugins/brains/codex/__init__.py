"""Codex, through its ACP adapter."""

from collections.abc import Iterable, Mapping, Sequence

from cognix.plugin import Account, Brain, hookimpl
from cognix.plugin.frames import text

from .agent import start
from .catalog import catalog
from .lock import PATIENCE, launch
from .owner import folder, login_files, provider_settings, uses_openai
from .probe import PROBE


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    settings = provider_settings(env)
    entries = catalog(command, env, settings)
    models = [text(entry, "slug") for entry in entries if entry.get("visibility") == "list"]
    if uses_openai(settings):
        return Account(signed_in=(folder(env) / "auth.json").exists(), models=models)
    key = text(settings, "model_providers", text(settings, "model_provider"), "env_key")
    return Account(signed_in=True if env.get(key) else None, models=models)


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    return [
        Brain(
            name="codex",
            title="Codex",
            command=("codex-acp",),
            lock="no-native-tools",
            launch=launch,
            can=frozenset({"compact", "resume"}),
            install="npm install -g @agentclientprotocol/codex-acp",
            login="Run `codex login`, or `codex-acp cli login` if you have only the adapter.",
            login_files=login_files,
            patience=PATIENCE,
            account=account,
            probe=PROBE,
            agent=start,
        )
    ]
