"""Asks Pi which models its owner can use."""

import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account, BrainError

from .._shared.subcommand import ask
from .lock import SWITCHES, private_env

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
