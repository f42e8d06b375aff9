"""Pi, over its RPC mode."""

import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account, Brain, BrainError, hookimpl

from .._shared.config import ask
from .lock import SWITCHES, launch, private_env
from .owner import login_files
from .probe import PROBE

_SECONDS = 15
_MODEL_ROW = re.compile(r"^(\S+) {2,}(\S.*?) {2,}\d.* (?:yes|no) *$", re.MULTILINE)


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    """Pi lists the models that it has a key or a login for, without trying any."""
    argv = [*command, *SWITCHES, "--list-models"]
    with tempfile.TemporaryDirectory(prefix="cognix-pi-") as scratch:
        try:
            said = ask(argv, private_env(env, Path(scratch), {}), scratch, _SECONDS)
        except (OSError, subprocess.SubprocessError) as error:
            raise BrainError(f"Pi did not list its models: {error}") from None
    listing = b"\n".join([said.stdout, said.stderr]).decode(errors="replace")
    models = [f"{provider}/{model}" for provider, model in _MODEL_ROW.findall(listing)]
    return Account(signed_in=bool(models), models=models)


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
            install="npm install -g @earendil-works/pi-coding-agent",
            login="Run `pi`, then type /login.",
            login_files=login_files,
            patience=120,  # our extension waits for ever, but Pi is silent while it does
            account=account,
            probe=PROBE,
        )
    ]
