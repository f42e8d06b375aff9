"""Oh My Pi, over ACP."""

from collections.abc import Iterable

from cognix.plugin import Brain, hookimpl

from .account import account
from .lock import PATIENCE, launch
from .owner import login_files
from .probe import PROBE


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    return [
        Brain(
            name="omp",
            title="Oh My Pi",
            command=("omp", "acp"),
            lock="no-native-tools",
            launch=launch,
            can=frozenset({"compact", "resume", "usage"}),
            install="npm install -g bun @oh-my-pi/pi-coding-agent",
            login="Run `omp`, then type /login.",
            login_files=lambda env: list(login_files(env).values()),
            patience=PATIENCE,
            account=account,
            probe=PROBE,
        )
    ]
