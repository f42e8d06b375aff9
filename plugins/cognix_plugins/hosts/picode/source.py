"""The operations as they are now. The spec and the classes may be edited while the service runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import trio

from cognix.plugin import ConfigError, HostConfig, ToolError

from ..openapi.stamp import stamp

if TYPE_CHECKING:
    from .catalog import Operations


class Source:
    def __init__(self, config: HostConfig) -> None:
        self._config = config
        self._lock = trio.Lock()
        self._loaded: tuple[object, Operations] | None = None

    async def current(self) -> Operations:
        """Raises `ToolError` while a file is broken: the last good one never stands in."""
        from .catalog import load

        async with self._lock:
            version = [stamp(it) for it in (self._config.spec, self._config.classes) if it]
            if not self._loaded or self._loaded[0] != version:
                try:
                    self._loaded = version, await load(self._config)
                except ConfigError as error:
                    raise ToolError(
                        f"PiCode's API is closed until this is fixed. {error}"
                    ) from None
            return self._loaded[1]
