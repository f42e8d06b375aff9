"""Whether the owner has signed in to Hermes, by their files."""

from collections.abc import Mapping, Sequence

from cognix.plugin import Account

from .._shared.fields import text
from .owner import home, provider_settings, root


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    """A key may also be in a variable or a vault, so the lack of a login file settles nothing."""
    model = text(provider_settings(env), "model", "default")
    stored = any((folder / "auth.json").is_file() for folder in (home(env), root(env)))
    return Account(signed_in=stored or None, models=[model] if model else [])
