"""Reads a spec from a file or from its app."""

from pathlib import Path

import trio

from cognix.plugin import ConfigError, HostConfig, OutcomeUnknown, ToolError

from . import auth
from .document import MAX_BYTES
from .spec import Spec, is_url, read_spec
from .transport import exchange, origin


class AppDown(ConfigError):
    """Nothing answers at the spec's address."""


async def load_spec(location: str, config: HostConfig) -> Spec:
    """Read a spec from a file or a URL. The token goes only to the app's own origin."""
    data = await _download(location, config) if is_url(location) else _read(Path(location))
    return await trio.to_thread.run_sync(read_spec, data, location)


async def _download(url: str, config: HostConfig) -> bytes:
    try:
        reply = await exchange("GET", url, {}, limit=MAX_BYTES)
        if reply.status in (401, 403) and origin(url) == origin(config.url or ""):
            headers = auth.credential(config.token_file, config.auth or "bearer")
            reply = await exchange("GET", url, headers, limit=MAX_BYTES)
    except (ToolError, OutcomeUnknown) as error:
        raise AppDown(f"The spec cannot be fetched: {error} Is the app running?") from None
    if not reply.ok:
        raise ConfigError(f"The spec cannot be fetched: {url} answered {reply.status}.")
    return reply.data


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"The spec {path} cannot be read: {error.strerror}.") from None
