"""OpenCode, over ACP."""

import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account, Brain, hookimpl

from .._shared.config import ask
from .agent import start
from .lock import confine, launch
from .owner import chosen_model, config_files, folder, provider_settings
from .probe import PROBE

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
            # No "compact": it reports no smaller size after its `/compact`.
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
