"""The docs as tools and routes use them: off the event loop, and loaded at the first question."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import trio

from cognix._home import Home
from cognix.plugin import Host, Passage

if TYPE_CHECKING:
    from .index import DocsIndex


class ThreadedDocs:
    def __init__(self, host: Host, home: Home) -> None:
        self._host = host
        self._home = home

    async def search(self, query: str, limit: int = 5) -> Sequence[Passage]:
        return await trio.to_thread.run_sync(
            lambda: self._index.search(query, limit), abandon_on_cancel=True
        )

    async def foreign_words(self, query: str) -> Sequence[str]:
        return await trio.to_thread.run_sync(
            lambda: self._index.foreign_words(query), abandon_on_cancel=True
        )

    async def read(self, path: str) -> Sequence[Passage]:
        return await trio.to_thread.run_sync(lambda: self._index.read(path), abandon_on_cancel=True)

    @cached_property
    def _index(self) -> DocsIndex:
        from .library import open_docs

        return open_docs(self._host, self._home)
