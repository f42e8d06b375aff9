"""One host as `config.toml` gives it."""

import hashlib
import ipaddress
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from attrs import field, frozen

MAIN = "main"
"""The name of `[host]`."""

_NOT_A_KEY = {"unlisted": True}


@frozen(kw_only=True)
class HostConfig:
    """The table `[host]`, or one `[hosts.NAME]`. Paths are already absolute."""

    kind: str = "local"
    title: str | None = None
    """What the owner calls the app. It replaces the title that the host gives."""
    url: str | None = None
    spec: str | None = None
    """A file or a URL."""
    classes: Path | None = None
    token_file: Path | None = None
    auth: str | None = None
    docs: tuple[Path, ...] = ()
    docs_urls: tuple[str, ...] = field(default=(), metadata=_NOT_A_KEY)
    """The web addresses in `docs`. The service fetches them, so a host need not."""
    screens: dict[str, str] = field(factory=dict)
    name: str = field(default=MAIN, metadata=_NOT_A_KEY)
    options: Any = field(default=None, repr=False, metadata=_NOT_A_KEY)
    """The table's other keys. `HostKind.open` gets them as its own `options` record."""
    launcher: Any = field(default=None, repr=False, eq=False, metadata=_NOT_A_KEY)
    """In `HostKind.open`: the `Launcher` with which the host starts a program."""
    cache: Path | None = field(default=None, repr=False, eq=False, metadata=_NOT_A_KEY)
    """In `HostKind.open`: a folder for what hosts can make again. It may not exist yet."""
    problem: str | None = field(default=None, metadata=_NOT_A_KEY)
    """Why the table cannot be used. Such a host is never opened."""

    @property
    def table(self) -> str:
        """Where it stands in the file, for a message."""
        return "host" if self.name == MAIN else f"hosts.{self.name}"


def origin(host: HostConfig) -> str | None:
    """What tells one app from the next one under the same name: its scheme, address and port, or
    a digest of its command, whose arguments may hold a secret."""
    if not host.url and isinstance(host.options, dict) and "command" in host.options:
        return f"command:{hashlib.sha256(repr(host.options['command']).encode()).hexdigest()[:16]}"
    found = re.match(r"\w+://[^/?#]*", host.url or "")
    return found[0].lower() if found else None


def is_loopback(url: str) -> bool:
    place = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(place).is_loopback
    except ValueError:
        return place == "localhost"
