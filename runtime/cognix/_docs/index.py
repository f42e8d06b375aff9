"""Keep the index in step with the files, and answer from it."""

import json
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import attrs

from cognix.plugin import Passage

from .index_file import IndexFile, with_index_file
from .pages import read_page
from .query import concepts
from .rank import foreign_words, rank
from .roots import Root, scan
from .terms import language_of
from .text import Unusable

T = TypeVar("T")

_CONFIDENT_BYTES = 3000
_MIN_SCAN_PAUSE = 1.0
_PAUSE_PER_SCAN_SECOND = 20


@attrs.frozen
class Indexed:
    pages: int
    passages: int
    skipped: tuple[str, ...]
    """One line for each file or root left out, such as `notes.md: empty`."""


class DocsIndex:
    """A searchable index of the docs under `roots`, cached in the disposable SQLite `file`.

    Calls block. Any number of threads and processes may share one file; they take turns.
    Nothing is open or running between calls.
    """

    def __init__(
        self, file: Path, roots: Sequence[Root], *, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._file = file
        self._roots = tuple(roots)
        self._clock = clock
        self._stamps: dict[str, str] = {}
        self._next_scan = -math.inf
        self._closed = False
        self.language: str | None = None

    def search(self, query: str, limit: int = 5) -> list[Passage]:
        """Return the passages that best answer `query`, best first."""
        wanted = concepts(query)
        return self._ask(
            lambda store: [store.passage(found) for found in rank(store, wanted)[: max(limit, 0)]]
        )

    def confident(self, message: str) -> list[Passage]:
        """Return the best passages that fit in 3 KB, if the docs know the message's words."""
        wanted = concepts(message)

        def best(store: IndexFile) -> list[Passage]:
            ranked = [] if foreign_words(store, wanted) else rank(store, wanted)
            return [store.passage(found) for found in ranked[:3]]

        found = self._use(best)
        while len(json.dumps([attrs.asdict(passage) for passage in found])) > _CONFIDENT_BYTES:
            found.pop()
        return found

    def foreign_words(self, query: str) -> list[str]:
        """Return the words that show `query` to be about something else than these docs."""
        return self._ask(lambda store: foreign_words(store, concepts(query)))

    def read(self, path: str) -> list[Passage]:
        """Return a page's passages in order, or none if no such page is in the index."""
        return self._ask(lambda store: store.page(path) if path.isprintable() else [])

    def refresh(self) -> Indexed:
        """Index what has changed, now."""
        return self._use(self._refresh)

    def close(self) -> None:
        """Refuse further calls. One that is under way finishes."""
        self._closed = True

    def _use(self, job: Callable[[IndexFile], T]) -> T:
        if self._closed:
            raise ValueError("The docs index is closed.")
        return with_index_file(self._file, job)

    def _ask(self, question: Callable[[IndexFile], T]) -> T:
        def job(store: IndexFile) -> T:
            # The stamps differ if the file was rebuilt, or written by another process.
            if self._clock() >= self._next_scan or store.stamps() != self._stamps:
                self._refresh(store)
            return question(store)

        return self._use(job)

    def _refresh(self, store: IndexFile) -> Indexed:
        started = self._clock()
        found = scan(self._roots)
        pause = max(_MIN_SCAN_PAUSE, (self._clock() - started) * _PAUSE_PER_SCAN_SECOND)

        old = store.stamps()
        new = {path: source.stamp for path, source in found.sources.items()}
        for path, _ in old.items() - new.items():
            store.remove(path)
        for path, _ in sorted(new.items() - old.items()):
            source = found.sources[path]
            try:
                store.add(path, source, read_page(source))
            except Unusable as problem:
                store.add_problem(path, source, str(problem))

        self._stamps, self._next_scan = new, started + pause
        own = [path for path, source in found.sources.items() if source.weight == 1][:20]
        sample = " ".join(passage.text for path in own for passage in store.page(path)[:2])
        self.language = language_of(sample).title() if sample else None
        totals = store.totals()
        skipped = sorted({*found.skipped, *store.problems()})
        return Indexed(totals.pages, totals.passages, tuple(skipped))
