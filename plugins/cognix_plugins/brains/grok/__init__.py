"""xAI's Grok Build, over ACP."""

from collections.abc import Iterable

from cognix.plugin import Brain, hookimpl

from .account import account
from .lock import launch
from .owner import auth_file, config_file
from .probe import PROBE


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
