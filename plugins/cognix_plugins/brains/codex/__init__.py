"""Codex, through its ACP adapter."""

from collections.abc import Iterable

from cognix.plugin import Brain, hookimpl

from .account import account
from .agent import start
from .lock import PATIENCE, launch
from .owner import login_files
from .probe import PROBE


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
