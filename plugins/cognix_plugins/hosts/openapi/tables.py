"""Checks a host's table of `config.toml`, and names it in messages. It imports nothing heavy."""

import re
from urllib.parse import urlsplit

from cognix.plugin import ConfigError, HostConfig

MAIN = "main"


def key(config: HostConfig, name: str) -> str:
    """One of the host's keys, as a message names it."""
    return f"config.toml: [{config.table}] {name}"


def option(flag: str, config: HostConfig) -> str:
    """What to add to a command so that it is about this host."""
    return "" if config.name == MAIN else f" {flag} {config.name}"


def file_suffix(name: str, origin: str) -> str:
    """What keeps a named host's files apart from those of any other host or app."""
    return f".{name}.{re.sub(r'[:/]+', '-', origin)}"


def check_url(url: str | None, where: str) -> str:
    """The address of an API, with no slash at its end."""
    try:
        parts = urlsplit(url or "")
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        parts, is_usable = urlsplit(""), False
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ConfigError(f"{where} cannot hold a password or a query. A token goes in a file.")
    if not (url and is_usable and url.isprintable() and url == url.lstrip()):
        raise ConfigError(f"{where} must be an address like http://127.0.0.1:3000/api/v1.")
    return url.rstrip("/")
