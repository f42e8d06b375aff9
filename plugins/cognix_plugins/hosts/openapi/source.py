"""The spec and the classes as they are now. Either may be edited while the service runs."""

from pathlib import Path

import trio
from attrs import frozen

from cognix.plugin import ConfigError, HostConfig, OutcomeUnknown, ToolError

from . import auth, classes, old_drafts
from .client import Client
from .document import MAX_BYTES
from .request import Catalog
from .router import Router
from .search import Index
from .spec import Spec, is_url, read_spec
from .stamp import stamp
from .transport import check_url, exchange, origin


class AppDown(ConfigError):
    """Nothing answers at the spec's address."""


@frozen
class Api:
    catalog: Catalog
    client: Client
    index: Index


class Source:
    """Loads on first use, since the app that serves the spec may be down at the start."""

    def __init__(self, config: HostConfig) -> None:
        self.url = check_url(config.url, "config.toml: [host] url")
        auth.check_scheme(config.auth)
        if not config.spec:
            raise ConfigError(
                "config.toml: [host] spec is missing. Name the app's OpenAPI file or its URL, "
                "or run `cognix connect URL`."
            )
        self._config, self._location = config, config.spec
        self._lock = trio.Lock()
        self._spec: tuple[object, Spec, Router, Index] | None = None
        self._api: tuple[bytes, Api] | None = None

    async def current(self) -> Api:
        """Raises `ConfigError` while a file is broken: the last good one never stands in."""
        async with self._lock:
            config, version = self._config, stamp(self._location)
            if self._spec is None or self._spec[0] != version:
                spec = await load_spec(self._location, config)
                router, index = await trio.to_thread.run_sync(_arrange, spec)
                self._spec, self._api = (version, spec, router, index), None
            _, spec, router, index = self._spec
            data = await trio.to_thread.run_sync(classes.read_file, config.classes)
            if self._api and self._api[0] and not data:  # as while an editor saves it
                raise ConfigError(f"{config.classes} is empty. It needs at least `[classes]`.")
            if self._api is None or self._api[0] != data:
                rules = await trio.to_thread.run_sync(
                    old_drafts.classify, spec, data, config.classes
                )
                client = Client(self.url, config.token_file, config.auth or auth.infer_scheme(spec))
                self._api = data, Api(Catalog(self.url, spec, router, rules), client, index)
            return self._api[1]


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


def _arrange(spec: Spec) -> tuple[Router, Index]:
    return Router(spec.operations), Index(spec.operations)
