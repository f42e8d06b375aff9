"""The app's credential: read from its file for each request, and never shown."""

from __future__ import annotations

import base64
import re
from pathlib import Path
from typing import TYPE_CHECKING

from cognix.plugin import ConfigError, HostConfig, decode_text, register_secret

from ..tables import key

if TYPE_CHECKING:
    from ..spec.operations import Spec

_SCHEME = re.compile(r"bearer|basic|header:[\w-]+", re.IGNORECASE | re.ASCII)
_PREFIXED = re.compile(r"(?:bearer|token) +", re.IGNORECASE)


def check_scheme(config: HostConfig) -> None:
    if (scheme := config.auth) is not None and not _SCHEME.fullmatch(scheme):
        raise ConfigError(
            f'{key(config, "auth")} is {scheme!r}. Write "bearer", "basic" or '
            '"header:<Name>", or leave it out to follow the spec.'
        )


def infer_scheme(spec: Spec | None) -> str:
    """Of the ways to sign in that a spec offers, a token comes before a password."""
    offered = []
    for scheme in spec.security if spec else ():
        kind, name = str(scheme.get("scheme") or scheme.get("type")).lower(), scheme.get("name")
        if kind in ("bearer", "oauth2", "openidconnect") or str(name).lower() == "authorization":
            return "bearer"
        if kind == "basic":
            offered.append("basic")
        elif scheme.get("in") == "header" and _SCHEME.fullmatch(f"header:{name}"):
            offered.append(f"header:{name}")
    return min(offered, key=lambda it: it == "basic", default="bearer")


def read_token(path: Path | None) -> str:
    """The file's one line, registered as a secret; empty if there is no file yet."""
    try:
        text = decode_text(path.read_bytes(), path) if path else ""
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[:2] != "# "]
    tokens = [line[1:-1] if re.fullmatch(r"\".*\"|'.*'", line) else line for line in lines]
    for token in tokens:
        for form in token, _PREFIXED.sub("", token), token.partition(":")[2], _encode(token):
            register_secret(form)
    if len(tokens) > 1:
        raise ConfigError(f"{path} has {len(tokens)} lines. Keep only the token in it.")
    return "".join(tokens)


def credential(path: Path | None, scheme: str) -> dict[str, str]:
    """The header that signs a request in, if there is a token."""
    if not (token := read_token(path)):
        return {}
    kind, _, header = scheme.partition(":")
    if kind.lower() == "basic":
        if ":" not in token:
            raise ConfigError(f"{path} must hold user:password, as the app uses basic auth.")
        return {"Authorization": f"Basic {_encode(token)}"}
    if not (token.isascii() and token.isprintable() and token == token.strip()):
        raise ConfigError(f"{path} holds a character that no token has. Paste the token again.")
    if header:
        return {header: token}
    return {"Authorization": token if _PREFIXED.match(token) else f"Bearer {token}"}


def _encode(token: str) -> str:
    return base64.b64encode(token.encode()).decode()
