"""The docs as tools and routes use them: off the event loop, and loaded at the first question."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import trio

from cognix._home.folders import Home
from cognix.plugin import Passage

if TYPE_CHECKING:
    from .index import DocsIndex

T = TypeVar("T")


class ThreadedDocs:
    """Searches the docs that `folders` gives just then, by host, and Cognix's own manual."""

    def __init__(self, folders: Callable[[], Mapping[str, Sequence[Path]]], home: Home) -> None:
        self._folders = folders
        self._home = home
        self._open: tuple[Mapping[str, Sequence[Path]], DocsIndex] | None = None

    async def search(self, query: str, limit: int = 5) -> Sequence[Passage]:
        return await self._ask(lambda index: index.search(query, limit))

    async def foreign_words(self, query: str) -> Sequence[str]:
        return await self._ask(lambda index: index.foreign_words(query))

    async def read(self, path: str) -> Sequence[Passage]:
        return await self._ask(lambda index: index.read(path))

    async def confident(self, message: str) -> Sequence[Passage]:
        """The passages to send with an owner's message, within 3 KB of JSON, or none.

        This never starts or waits for indexing.
        """
        if not self._open or "?" not in message or len(message.split()) < 3:
            return []
        return await self._ask(lambda index: index.confident(message))

    def language(self) -> str | None:
        """The main language of the hosts' docs, such as "English", once it is known."""
        return self._open[1].language if self._open else None

    async def _ask(self, question: Callable[[DocsIndex], T]) -> T:
        """The index is reached in the thread too, since the first use imports it."""
        folders = self._folders()
        return await trio.to_thread.run_sync(
            lambda: question(self._index(folders)), abandon_on_cancel=True
        )

    def _index(self, folders: Mapping[str, Sequence[Path]]) -> DocsIndex:
        from .library import open_docs

        if not self._open or self._open[0] != folders:
            self._open = folders, open_docs(folders, self._home)
        return self._open[1]
