"""Asks OpenCode which models its owner can use."""

import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account

from .._shared.subcommand import ask
from .lock import confine
from .owner import chosen_model, provider_settings

_HOSTED = "opencode"
"""The provider that is listed with or without a login."""
_SECONDS = 18


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    if "acp" not in command:  # a wrapper, which may take no other subcommand
        return Account()
    settings = provider_settings(env)
    argv = ["models" if word == "acp" else word for word in command]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        try:
            listing = ask(argv, confine(env, settings, home=home, cwd=home), home, _SECONDS)
        except (OSError, subprocess.SubprocessError):
            return Account()
    models = re.findall(r"^\S+/.+$", listing.stdout.decode(errors="replace"), re.MULTILINE)
    providers = {model.partition("/")[0] for model in models}
    if wanted := chosen_model(settings):
        return Account(signed_in=wanted.partition("/")[0] in providers, models=models)
    return Account(signed_in=None if providers == {_HOSTED} else bool(providers), models=models)
