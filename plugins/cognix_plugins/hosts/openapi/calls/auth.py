"""The app's credential: read from its file for each request, and never shown."""

from __future__ import annotations

import base64
import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from attrs import field, frozen

from cognix.plugin import ConfigError, HostConfig, decode_text, register_secret

from ..tables import key

if TYPE_CHECKING:
    from ..spec.operations import Spec

USUAL = ("bearer", "prefix:Token", "prefix:token", "header:X-Api-Key", "basic")
"""The schemes that apps use most. Each puts the token in a header."""

_SCHEME = re.compile(r"bearer|basic|(?:header|prefix|query|cookie):[\w.-]+", re.I | re.ASCII)
_PREFIXED = re.compile(r"(?:bearer|token) +", re.IGNORECASE)
_PREFIX_HINT = re.compile(
    r"""(?:prefix(?:ed)?|prepend(?:ed)?|preceded|start(?:s|ing)?)(?: with| by)?(?: the word)?"""
    r""" ["'`]([\w-]+) ?["'`]"""
    r"""|["'`]([\w-]+) ?["'`] prefix"""
    r"""|(?:Authorization: ?|["'`])([\w-]+) (?:[<{$\[]|&lt;|[xX]{3}|\.{3}|…|YOUR|your)"""
    r"""|Authorization: ?([\w-]+) \w""",
    re.ASCII,
)
_RANKS = {"bearer": 0, "prefix": 0, "header": 1, "basic": 2, "cookie": 3, "query": 4}
_IMPERSONATION = re.compile(
    r"^x?(?:sudo|runas|actas|doas|asuser)(?:user)?(?:id|name)?$|impersonat|onbehalf"
)


@frozen
class Credential:
    """What signs a request in."""

    headers: dict[str, str] = field(factory=dict, repr=False)
    query: dict[str, str] = field(factory=dict, repr=False)


def check_scheme(config: HostConfig) -> None:
    if (scheme := config.auth) is not None and not _SCHEME.fullmatch(scheme):
        raise ConfigError(
            f'{key(config, "auth")} is {scheme!r}. Write "bearer", "basic", "prefix:<Word>", '
            '"header:<Name>", "cookie:<Name>" or "query:<Name>", or leave it out to follow '
            "the spec."
        )


def candidates(spec: Spec | None) -> list[str]:
    """Every scheme worth trying, best first. A key in a query is last, since servers log it."""
    found = dict.fromkeys([*_declared(spec), *_hinted(spec.description if spec else ""), *USUAL])
    return sorted(found, key=lambda it: it.startswith("query:"))


def infer_scheme(spec: Spec | None) -> str:
    """The best of the ways to sign in that a spec offers, else bearer."""
    return next(iter(_declared(spec)), "bearer")


def _declared(spec: Spec | None) -> list[str]:
    """A token comes before a password, and both before a cookie, which is mostly a session's."""
    found = []
    for scheme in spec.security if spec else ():
        kind, name = str(scheme.get("scheme") or scheme.get("type")), str(scheme.get("name"))
        if kind.lower() in ("bearer", "oauth2", "openidconnect"):
            found.append("bearer")
        elif kind.lower() == "basic":
            found.append("basic")
        elif name.lower() == "authorization":
            found += [*_hinted(str(scheme.get("description"))), "bearer", "header:Authorization"]
        elif scheme.get("type") == "http":
            found.append(f"prefix:{kind}")
        elif not is_impersonation(name):
            found.append(f"{scheme.get('in')}:{name}")
    usable = [it for it in found if _SCHEME.fullmatch(it)]
    return sorted(usable, key=lambda it: _RANKS[it.partition(":")[0].lower()])


def _hinted(description: str) -> list[str]:
    words = ["".join(groups) for groups in _PREFIX_HINT.findall(description[:20_000])]
    return [it.lower() if it.lower() in ("bearer", "basic") else f"prefix:{it}" for it in words[:2]]


def is_impersonation(name: str) -> bool:
    """Whether a header or parameter of this name makes the call as somebody else."""
    return bool(_IMPERSONATION.search(re.sub(r"[\W_]", "", name).lower()))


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
        bare = _PREFIXED.sub("", token)
        for form in token, bare, quote(bare, safe=""), token.partition(":")[2], _encode(token):
            register_secret(form)
    if len(tokens) > 1:
        raise ConfigError(f"{path} has {len(tokens)} lines. Keep only the token in it.")
    return "".join(tokens)


def credential(path: Path | None, scheme: str) -> Credential | None:
    """None if there is no token."""
    if not (token := read_token(path)):
        return None
    kind, _, name = scheme.partition(":")
    if kind.lower() == "basic":
        if ":" not in token:
            raise ConfigError(f"{path} must hold user:password, as the app uses basic auth.")
        return Credential({"Authorization": f"Basic {_encode(token)}"})
    if not (token.isascii() and token.isprintable() and token == token.strip()):
        raise ConfigError(f"{path} holds a character that no token has. Paste the token again.")
    bare = _PREFIXED.sub("", token)
    match kind.lower():
        case "header":
            return Credential({name: token})
        case "cookie":
            return Credential({"Cookie": f"{name}={bare.removeprefix(f'{name}=')}"})
        case "query":
            return Credential(query={name: bare})
        case "prefix":
            return Credential({"Authorization": f"{name} {bare.removeprefix(f'{name} ')}"})
        case _:
            value = token if _PREFIXED.match(token) else f"Bearer {token}"
            return Credential({"Authorization": value})


def _encode(token: str) -> str:
    return base64.b64encode(token.encode()).decode()
