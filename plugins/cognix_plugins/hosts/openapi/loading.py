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


class _NotServed(ConfigError):
    """The app answered, but not with a file."""


async def load_spec(location: str, config: HostConfig) -> Spec:
    """Read a spec from a file or a URL. The token goes only to the app's own origin."""
    if not is_url(location):
        return await trio.to_thread.run_sync(lambda: read_spec(_read(Path(location)), location))
    try:
        return await _download(location, None)
    except AppDown:
        raise
    except ConfigError as error:  # apps ask for a sign-in with a 401, a 404, a redirect or a page
        failure = error
    for credential in _credentials(location, config):
        try:
            return await _download(location, credential)
        except AppDown:
            raise
        except _NotServed:
            continue
        except ConfigError as error:
            failure = error
    raise failure


def _credentials(url: str, config: HostConfig) -> list[auth.Credential]:
    if origin(url) != origin(config.url or ""):
        return []
    is_pair = ":" in auth.read_token(config.token_file)
    schemes = [config.auth] if config.auth else [s for s in auth.USUAL if s != "basic" or is_pair]
    return [found for it in schemes if (found := auth.credential(config.token_file, it))]


async def _download(url: str, credential: auth.Credential | None) -> Spec:
    try:
        reply = await exchange("GET", url, {}, limit=MAX_BYTES, credential=credential)
    except (ToolError, OutcomeUnknown) as error:
        raise AppDown(f"The spec cannot be fetched: {error} Is the app running?") from None
    if not reply.ok:
        raise _NotServed(f"The spec cannot be fetched: {url} answered {reply.status}.")
    return await trio.to_thread.run_sync(read_spec, reply.data, url)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"The spec {path} cannot be read: {error.strerror}.") from None
