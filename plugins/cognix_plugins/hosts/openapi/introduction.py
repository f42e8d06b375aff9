"""`Host.overview` for an OpenAPI host. A large spec is not loaded for it."""

from pathlib import Path

import trio
from attrs import define, field

from cognix.plugin import HostConfig

from .source import Source

_TRIES = 3
_LARGE_CLASSES, _LARGE_SPEC = 6000, 100_000
"""Sizes of a file, in bytes, that show an API to have too many operations."""


@define
class Introduction:
    _config: HostConfig
    _source: Source
    _known: tuple[object, str] = field(init=False, default=(None, ""))
    _failures: int = field(init=False, default=0)

    async def overview(self) -> str:
        classes, spec = _stamp(self._config.classes), _stamp(self._config.spec)
        if classes[0] > _LARGE_CLASSES or spec[0] > _LARGE_SPEC:
            return ""
        if self._known[0] != (classes, spec) and self._failures < _TRIES:
            self._known = None, ""
            self._failures += 1  # until it has been read; a slow one must not delay every message
            api = await self._source.current()
            from .search.overview import overview

            text = await trio.to_thread.run_sync(overview, api.catalog, api.shown_rule)
            self._known, self._failures = ((classes, spec), text), 0
        return self._known[1]


def _stamp(file: Path | str | None) -> tuple[int, int]:
    try:
        status = Path(file or "").stat()
    except OSError:  # it is an address
        return 0, 0
    return status.st_size if file else 0, status.st_mtime_ns if file else 0
