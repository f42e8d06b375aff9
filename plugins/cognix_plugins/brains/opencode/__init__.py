"""OpenCode, over ACP."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from cognix.plugin import Brain, hookimpl

from .account import account
from .agent import start
from .lock import launch
from .owner import config_files, folder
from .probe import PROBE


def _login_files(env: Mapping[str, str]) -> list[Path]:
    return [folder(env, "XDG_DATA_HOME") / "auth.json", *config_files(env)]


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    return [
        Brain(
            name="opencode",
            title="OpenCode",
            command=("opencode", "acp"),
            lock="no-native-tools",
            launch=launch,
            can=frozenset({"resume", "usage"}),
            install="npm install -g opencode-ai",
            login="Run `opencode auth login`.",
            login_files=_login_files,
            patience=60,
            account=account,
            probe=PROBE,
            agent=start,
        )
    ]
