"""Asks omp which models its owner can use."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account

from .._shared.fields import objects, text
from .._shared.subcommand import ask
from .lock import private_folders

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
