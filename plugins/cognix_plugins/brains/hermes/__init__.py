"""Hermes Agent, over ACP."""

from collections.abc import Iterable

from cognix.plugin import Brain, hookimpl

from .account import account
from .lock import launch
from .owner import login_files
from .probe import PROBE


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    return [
        Brain(
            name="hermes",
            title="Hermes",
            command=("hermes", "acp"),
            lock="no-native-tools",
            launch=launch,
            can=frozenset({"resume"}),
            install="pipx install 'hermes-agent[acp,mcp]'",
            login="Run `hermes model`.",
            login_files=login_files,
            patience=300,
            account=account,
            probe=PROBE,
        )
    ]
