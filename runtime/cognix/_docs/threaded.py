"""The docs as the service uses them: read off the event loop, and indexed in other processes."""

from __future__ import annotations

import logging
import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import trio

from cognix._home.folders import Home
from cognix.plugin import Findings, Passage

from .meaning import Meaning
from .questions import strength_needed
from .workers import WorkerFailed, run_worker

if TYPE_CHECKING:
    from .index import DocsIndex
    from .index_file import IndexFile

T = TypeVar("T")

log = logging.getLogger(__name__)

_MAX_PHRASINGS = 5
_MAX_PHRASING_CHARS = 500
"""For the model, which reads no further."""
_PAUSE_SECONDS = 1.0
"""Before each check of the files, which must not slow the start, or the turn that asked for it."""
_PROGRESS_SECONDS = 2.0


class ThreadedDocs:
    """Searches the docs that `folders` gives just then, by host, and Cognix's own manual.

    A search first takes in a small change to small docs. Anything more is left to `keep_current`.
    """

    def __init__(self, folders: Callable[[], Mapping[str, Sequence[Path]]], home: Home) -> None:
        self._folders = folders
        self._home = home
        self._open: tuple[Mapping[str, Sequence[Path]], DocsIndex] | None = None
        self.meaning = Meaning(home)
        self.withheld: tuple[str, ...] = ()
        """Pages of the manual to leave out. Set it before the first search."""
        self._due = trio.Event()
        self._indexing: str | None = None
        self._language: str | None = None
        self._failure: str | None = None

    async def search(self, query: str, limit: int = 5) -> Sequence[Passage]:
        return (await self.find([query], limit)).passages

    async def find(self, phrasings: Sequence[str], limit: int = 5) -> Findings:
        phrasings = list(dict.fromkeys(phrasings))[:_MAX_PHRASINGS]
        is_current = await self._catch_up()
        nearest = await self.meaning.nearest([it[:_MAX_PHRASING_CHARS] for it in phrasings])

        def question(store: IndexFile) -> Findings:
            from . import answers

            answer, totals = answers.find(store, phrasings, limit, nearest), store.totals()
            outline = answers.outline(store, phrasings, nearest) if answer.is_weak else None
            note = None
            if not is_current and (not totals.edition or _any_changed(store, answer.passages)):
                note = self._failure or still_indexing(totals.pages, totals.waiting)
            return Findings(answer.passages, outline, note)

        return await self._look(question)

    async def foreign_words(self, query: str) -> Sequence[str]:
        def question(store: IndexFile) -> Sequence[str]:
            from . import answers

            return answers.foreign_words(store, query)

        await self._catch_up()
        return await self._look(question)

    async def read(self, path: str) -> Sequence[Passage]:
        await self._catch_up()
        return await self._look(lambda store: store.page(path))

    async def confident(self, message: str) -> Sequence[Passage]:
        """The passages to send with an owner's message, within 3 KB of JSON, or none.

        It goes by words alone and by the index as it stands, so it waits for no worker.
        """
        if (strength := strength_needed(message)) is None:
            return []
        self.check_soon()
        if not self._open or self._open[0] != self._folders():
            return []
        file = self._open[1].file

        def best() -> Sequence[Passage]:
            from . import answers
            from .index_file import DAMAGE, reading

            try:
                with reading(file) as store:
                    passages = answers.confident(store, message, strength)
                    return [] if _any_changed(store, passages) else passages
            except DAMAGE:
                return []  # The next search repairs it.

        return await trio.to_thread.run_sync(best, abandon_on_cancel=True)

    def language(self) -> str | None:
        """The main language of the hosts' docs, such as "English", once it is known."""
        return self._language

    @property
    def progress(self) -> str | None:
        """A sentence for the owner while search is not yet all that it can be."""
        return self._indexing or self._failure or self.meaning.progress

    def check_soon(self) -> None:
        """Have `keep_current` look for changed files."""
        self._due.set()

    async def keep_current(self) -> None:
        """Index the docs, and again after each `check_soon`. In between, nothing runs."""
        while True:
            await trio.sleep(_PAUSE_SECONDS)
            self._due = trio.Event()
            try:
                await self.refresh()
                self._failure = None
            except Exception as error:
                self._failure = f"The docs could not be indexed: {error}"
                log.warning(self._failure, exc_info=not isinstance(error, WorkerFailed))
            await self._due.wait()

    async def refresh(self) -> None:
        """Index what has changed, now. Raises `WorkerFailed`."""
        index = await self._with_index(lambda index: index)
        if not await self._with_index(lambda index: index.is_current()):
            try:
                await run_worker("index_worker", [], partial(self._follow, pickle.dumps(index)))
            finally:
                self._indexing = None
        await self._look(_warm_up)
        if self._folders():
            await self.meaning.nearest([])  # It then embeds what is new.

    async def _follow(self, job: bytes, worker: trio.Process) -> None:
        """Give the worker its job, and note how far it is until it ends."""
        assert worker.stdin
        await worker.stdin.send_all(job)
        while worker.returncode is None:
            totals = await self._look(lambda store: store.totals())
            is_behind = totals.waiting or not totals.edition
            self._indexing = still_indexing(totals.pages, totals.waiting) if is_behind else None
            with trio.move_on_after(_PROGRESS_SECONDS):
                await worker.wait()

    async def _catch_up(self) -> bool:
        is_current = await self._with_index(lambda index: index.catch_up())
        if not is_current:
            self.check_soon()
        return is_current

    async def _look(self, question: Callable[[IndexFile], T]) -> T:
        def noting_language(store: IndexFile) -> T:
            language = store.totals().language
            self._language = language and language.title()
            return question(store)

        return await self._with_index(lambda index: index.look(noting_language))

    async def _with_index(self, job: Callable[[DocsIndex], T]) -> T:
        """The index is reached in the thread too, since the first use imports it."""
        folders = self._folders()
        return await trio.to_thread.run_sync(
            lambda: job(self._index(folders)), abandon_on_cancel=True
        )

    def _index(self, folders: Mapping[str, Sequence[Path]]) -> DocsIndex:
        from .library import open_docs

        if not self._open or self._open[0] != folders:
            self._open = folders, open_docs(folders, self._home, self.withheld)
        return self._open[1]


def _warm_up(store: IndexFile) -> None:
    """Load the stemmers and the synonyms now, and not in the owner's first turn."""
    from . import answers

    answers.foreign_words(store, "start")


def _any_changed(store: IndexFile, passages: Sequence[Passage]) -> bool:
    return any(store.has_changed(passage.path) for passage in passages)


def still_indexing(pages: int, waiting: int) -> str:
    count = f" ({pages} pages done, {waiting} to go)" if waiting else ""
    return f"The docs are still being indexed{count}, so results may be missing or out of date."
