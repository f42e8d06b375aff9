"""Pi, over its RPC mode."""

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
            name="pi",
            title="Pi",
            command=("pi",),
            lock="no-native-tools",
            launch=launch,
            can=frozenset({"resume", "usage"}),
            install="npm install -g @mariozechner/pi-coding-agent",
            login="Run `pi`, then type /login.",
            login_files=login_files,
            patience=120,  # our extension waits for ever, but Pi is silent while it does
            account=account,
            probe=PROBE,
        )
    ]
