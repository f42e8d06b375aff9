"""Asks Claude Code whether its owner is signed in."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account

from .._shared.subcommand import ask
from .owner import read_provider

_ALIASES = ("opus", "sonnet", "haiku")
"""Every provider takes these. Only a session lists the rest."""
_SECONDS = 15


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    provider, variables = read_provider(env)
    with tempfile.TemporaryDirectory() as folder:
        (settings := Path(folder, "settings.json")).write_text(json.dumps(provider))
        flags = ["--setting-sources", "", "--settings", str(settings)]
        argv = [*command, *flags, "auth", "status", "--json"]
        quiet = {**env, **variables, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        try:
            status = ask(argv, quiet, folder, _SECONDS, check=False)
            signed_in = bool(json.loads(status.stdout)["loggedIn"])
        except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
            return Account()
    return Account(signed_in=signed_in, models=_ALIASES)
