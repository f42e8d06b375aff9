"""Reads a spec from a file or from its app."""

from pathlib import Path

import trio

from cognix.plugin import ConfigError, HostConfig, OutcomeUnknown, ToolError

from .calls import auth
from .calls.transport import exchange, origin
from .spec.document import MAX_BYTES
from .spec.operations import Spec, is_url, read_spec


class AppDown(ConfigError):
    """Nothing answers at the spec's address."""


async def load_spec(location: str, config: HostConfig) -> Spec:
    """Read a spec from a file or a URL. The token goes only to the app's own origin."""
    if not is_url(location):
        return await trio.to_thread.run_sync(lambda: read_spec(_read(Path(location)), location))
    try:
        return await _download(location, {})
    except AppDown:
        raise
    except ConfigError:  # apps ask for a sign-in with a 401, a 404, a redirect or a page
        is_its_own = origin(location) == origin(config.url or "")
        headers = auth.credential(config.token_file, config.auth or "bearer") if is_its_own else {}
        if not headers:
            raise
    return await _download(location, headers)


async def _download(url: str, headers: dict[str, str]) -> Spec:
    try:
        reply = await exchange("GET", url, headers, limit=MAX_BYTES)
    except (ToolError, OutcomeUnknown) as error:
        raise AppDown(f"The spec cannot be fetched: {error} Is the app running?") from None
    if not reply.ok:
        raise ConfigError(f"The spec cannot be fetched: {url} answered {reply.status}.")
    return await trio.to_thread.run_sync(read_spec, reply.data, url)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"The spec {path} cannot be read: {error.strerror}.") from None
