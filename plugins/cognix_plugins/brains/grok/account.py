"""Whether the owner has signed in to Grok, by their files."""

from collections.abc import Mapping, Sequence

from cognix.plugin import Account

from .._shared.fields import dig
from .owner import auth_file, model_settings


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    """Only a session lists xAI's models. One of the owner's own may need no login."""
    own = list(dig(model_settings(env), "model") or ())
    if auth_file(env).exists() or env.get("XAI_API_KEY"):
        return Account(signed_in=True, models=own)
    return Account(signed_in=None if own else False, models=own)
