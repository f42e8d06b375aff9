"""A host's API as it is now. Its spec and its classes may be edited while the service runs."""

from __future__ import annotations

import gc
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import trio

from cognix.plugin import ConfigError, Files, HostConfig, ToolError

from .stamps import stamp
from .tables import option

if TYPE_CHECKING:
    from .api import Api
    from .spec.operations import Spec

IDLE_SECONDS = 600


class Source:
    """Loads at first use, and forgets after a rest, so that an unused host costs no memory.

    `build` makes the API, in a worker thread, from the spec and the bytes of the classes file.
    """

    def __init__(self, config: HostConfig, build: Callable[[Spec | None, bytes], Api]) -> None:
        self._config, self._build = config, build
        self.host = config.name
        self.uploads: Files | None = None
        """What a call may upload. A host that takes uploads sets it when it is attached."""
        self._lock = trio.Lock()
        self._spec: Spec | None = None
        self._api: Api | None = None
        self._classes = b""
        self._used = trio.Event()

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
            self._used.set()
            if config.spec and (self._spec is None or _was_edited(self._spec)):
                load_spec = await trio.to_thread.run_sync(_spec_loader)
                self._spec, self._api = await load_spec(config.spec, config), None
            data = await trio.to_thread.run_sync(_read_classes, config)
            if self._classes and not data:  # as while an editor saves it
                raise ConfigError(f"{config.classes} is empty. It needs at least `[classes]`.")
            if self._api is None or self._classes != data:
                self._api = await trio.to_thread.run_sync(self._build, self._spec, data)
                self._classes = data
            return self._api

    async def drop_when_idle(self) -> None:
        """Forget what is loaded whenever `IDLE_SECONDS` pass with no use. It never returns."""
        while True:
            await self._used.wait()
            while self._used.is_set():
                self._used = trio.Event()
                with trio.move_on_after(IDLE_SECONDS):
                    await self._used.wait()
            async with self._lock:
                self._spec = self._api = None
            gc.collect()  # schemas refer to each other, and an idle service would not collect


def _spec_loader() -> Callable[[str, HostConfig], Awaitable[Spec]]:
    from .loading import load_spec

    return load_spec


def _read_classes(config: HostConfig) -> bytes:
    from .classes.rules import read_file

    return read_file(config.classes, option("--name", config))


def _was_edited(spec: Spec) -> bool:
    return any(stamp(path) != it for path, it in spec.stamps.items())
