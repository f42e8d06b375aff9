"""What a service needs in order to stand beside the practice app, and beside nothing real."""

import socket
from collections.abc import Iterable

from cognix._serving.server import url_of
from cognix.plugin import JsonObject

from .api import TITLES

_HARMLESS_FAMILIES = {
    *("api", "docs", "state", "settings", "memory", "artifacts", "thread"),
    *("watches", "reminders", "automations", "agents", "scripts", "activity"),
}


def host_table(name: str, port: socket.socket) -> JsonObject:
    url = url_of(port)
    return {"kind": "openapi", "title": TITLES[name], "url": url, "spec": f"{url}/openapi.json"}


def harmless(families: Iterable[str]) -> dict[str, bool]:
    """The setting `families`. Another plugin's tools could change real things with no card."""
    return {name: name in _HARMLESS_FAMILIES for name in families}
