"""A host's API as it is now. Its spec and its classes may be edited while the service runs."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from cognix.plugin import ConfigError, HostConfig, ToolError

if TYPE_CHECKING:
    from .api import Api
    from .spec import Spec


class Source:
    """Loads on first use, since the app that serves the spec may be down at the start.

    `build` makes the API, in a worker thread, from the spec and the bytes of the classes file.
    """

    def __init__(self, config: HostConfig, build: Callable[[Spec | None, bytes], Api]) -> None:
        self._config, self._build = config, build
        self._lock = trio.Lock()
        self._spec: tuple[object, Spec] | None = None
        self._api: Api | None = None
        self._classes = b""

    async def current(self) -> Api:
        """Raises `ToolError` while a file is broken: the last good one never stands in."""
        try:
            return await self.load()
        except ConfigError as error:
            raise ToolError(f"The API is closed until the owner fixes this. {error}") from None

    async def load(self) -> Api:
        """Like `current`, but raises the `ConfigError` itself."""
        async with self._lock:
            config = self._config
            if config.spec:
                version = _stamp(config.spec)
                if self._spec is None or self._spec[0] != version:
                    load_spec = await trio.to_thread.run_sync(_spec_loader)
                    self._spec, self._api = (version, await load_spec(config.spec, config)), None
            data = await trio.to_thread.run_sync(_read_classes, config.classes)
            if self._classes and not data:  # as while an editor saves it
                raise ConfigError(f"{config.classes} is empty. It needs at least `[classes]`.")
            if self._api is None or self._classes != data:
                spec = self._spec[1] if self._spec else None
                self._api = await trio.to_thread.run_sync(self._build, spec, data)
                self._classes = data
            return self._api


def _spec_loader() -> Callable[[str, HostConfig], Awaitable[Spec]]:
    from .loading import load_spec

    return load_spec


def _read_classes(path: Path | None) -> bytes:
    from .classes import read_file

    return read_file(path)


def _stamp(location: str) -> object:
    """A value that changes when the file is edited."""
    try:
        status = Path(location).stat()
    except OSError:
        return None  # a URL is fetched once; a missing file is reported when it is read
    return status.st_mtime_ns, status.st_size
