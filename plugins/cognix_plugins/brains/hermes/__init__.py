"""Hermes Agent, over ACP."""

from collections.abc import Iterable, Mapping, Sequence

from cognix.plugin import Account, Brain, hookimpl
from cognix.plugin.frames import text

from .lock import launch
from .owner import home, login_files, provider_settings, root
from .probe import PROBE
from .wire import INSTALL


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    """A key may also be in a variable or a vault, so the lack of a login file settles nothing."""
    model = text(provider_settings(env), "model", "default")
    stored = any((folder / "auth.json").is_file() for folder in (home(env), root(env)))
    return Account(signed_in=stored or None, models=[model] if model else [])


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    return [
        Brain(
            name="hermes",
            title="Hermes",
            command=("hermes", "acp"),
            lock="no-native-tools",
            launch=launch,
            can=frozenset({"resume"}),  # no "compact": a restart undoes its `/compact`
            install=INSTALL,
            login="Run `hermes model`.",
            login_files=login_files,
            patience=300,
            account=account,
            probe=PROBE,
        )
    ]
