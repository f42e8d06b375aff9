"""Oh My Pi, over ACP."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account, Brain, hookimpl
from cognix.plugin.frames import objects, text

from .._shared.config import ask
from .lock import PATIENCE, launch, private_folders
from .owner import login_files
from .probe import PROBE

_SECONDS = 20


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    """It lists only the models that it has a login for."""
    argv = [*(word for word in command if word != "acp"), "models", "--json", "--no-extensions"]
    with tempfile.TemporaryDirectory() as folder:
        try:
            listing = ask(argv, private_folders(Path(folder), env), folder, _SECONDS)
            models = objects(json.loads(listing.stdout), "models")
        except (OSError, subprocess.SubprocessError, ValueError):
            return Account()
    return Account(signed_in=bool(models), models=[text(model, "selector") for model in models])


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
