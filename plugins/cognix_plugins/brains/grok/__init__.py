"""xAI's Grok Build, over ACP."""

from collections.abc import Iterable, Mapping, Sequence

from cognix.plugin import Account, Brain, hookimpl
from cognix.plugin.frames import dig

from .lock import launch
from .owner import auth_file, config_file, model_settings
from .probe import PROBE


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    """Only a session lists xAI's models. One of the owner's own may need no login."""
    own = list(dig(model_settings(env), "model") or ())
    if auth_file(env).exists() or env.get("XAI_API_KEY"):
        return Account(signed_in=True, models=own)
    return Account(signed_in=None if own else False, models=own)


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    return [
        Brain(
            name="grok",
            title="Grok Build",
            command=("grok", "agent", "stdio"),
            lock="no-native-tools",
            launch=launch,
            can=frozenset({"resume"}),
            install="npm install -g @xai-official/grok",
            login="Run `grok login`.",
            login_files=lambda env: [auth_file(env), config_file(env)],
            patience=120,  # it would wait for 100 minutes, but is silent while it does
            account=account,
            probe=PROBE,
        )
    ]
