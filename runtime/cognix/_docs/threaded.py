"""The docs as tools and routes use them: off the event loop, and loaded at the first question."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import trio

from cognix._home.folders import Home
from cognix.plugin import Host, Passage

if TYPE_CHECKING:
    from .index import DocsIndex

T = TypeVar("T")


class ThreadedDocs:
    def __init__(self, host: Host, home: Home) -> None:
        self._host = host
        self._home = home

    async def search(self, query: str, limit: int = 5) -> Sequence[Passage]:
        return await self._ask(lambda index: index.search(query, limit))

    async def foreign_words(self, query: str) -> Sequence[str]:
        return await self._ask(lambda index: index.foreign_words(query))

    async def read(self, path: str) -> Sequence[Passage]:
        return await self._ask(lambda index: index.read(path))

    async def _ask(self, question: Callable[[DocsIndex], T]) -> T:
        """The index is reached in the thread too, since the first use imports it."""
        return await trio.to_thread.run_sync(lambda: question(self._index), abandon_on_cancel=True)

    @cached_property
    def _index(self) -> DocsIndex:
        from .library import open_docs

        return open_docs(self._host, self._home)
