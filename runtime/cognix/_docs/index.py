"""Keep the index in step with the files, and answer from it."""

import contextlib
import hashlib
import logging
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

import attrs

from cognix.plugin import Passage

from . import answers
from .index_file import DAMAGE, IndexFile, IndexWriter, Totals, discard, locked, reading, writing
from .pages import read_page
from .roots import Root, Scan, Source, scan
from .text import Unusable

T = TypeVar("T")

logger = logging.getLogger(__name__)

_MIN_SCAN_PAUSE = 1.0
_PAUSE_PER_SCAN_SECOND = 20
_COMMIT_SECONDS = 2.0

# Up to this many files, and this much to read, a search brings the index up to date first.
_FEW_FILES = 500
_FEW_BYTES = 1_500_000
_MANY_FILES = 2000
"""Of any kind, images too."""


@attrs.frozen
class Indexed:
    pages: int
    passages: int
    skipped: tuple[str, ...]
    """One line for each file or root left out, such as `notes.md: empty`."""
    pages_by_prefix: Mapping[str, int] = attrs.field(factory=dict, eq=False)
    """For the prefix of each root. A page counts for the longest that it starts with."""


class DocsIndex:
    """A searchable index of the docs under `roots`, cached in the disposable SQLite `file`.

    Calls block. Any number of threads and processes may share one file: writers take turns, and
    `look` waits for none. Nothing is open or running between calls.
    """

    def __init__(
        self, file: Path, roots: Sequence[Root], *, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.file = file
        self._roots = tuple(roots)
        self._clock = clock
        self._edition: str | None = None
        self._next_scan = -math.inf

    def search(self, query: str, limit: int = 5) -> list[Passage]:
        """Return the passages that best answer `query` by its words, best first."""
        return self._ask(lambda store: list(answers.find(store, [query], limit).passages))

    def foreign_words(self, query: str) -> list[str]:
        """Return the words that show `query` to be about something else than these docs."""
        return self._ask(lambda store: answers.foreign_words(store, query))

    def read(self, path: str) -> list[Passage]:
        """Return a page's passages in order, or none if no such page is in the index."""
        return self._ask(lambda store: store.page(path))

    def refresh(self) -> Indexed:
        """Index what has changed, now."""
        found = self._scan()
        self._write(found, wait=True)
        totals, paths, problems = self.look(lambda it: (it.totals(), it.paths(), it.problems()))
        counts = dict.fromkeys((root.prefix for root in self._roots), 0)
        for path in paths:
            if prefixes := [prefix for prefix in counts if path.startswith(prefix)]:
                counts[max(prefixes, key=len)] += 1
        skipped = tuple(sorted({*found.skipped, *problems}))
        return Indexed(totals.pages, totals.passages, skipped, counts)

    def is_current(self) -> bool:
        """Whether the docs are few and all indexed as they are now. Many are not looked at."""
        totals = self.look(IndexFile.totals)
        return (
            bool(totals.edition) and _are_few(totals) and totals.edition == _edition(self._scan())
        )

    def catch_up(self) -> bool:
        """Index what has changed if that is quick. False means that `refresh` may have work."""
        totals = self.look(IndexFile.totals)
        if not _are_few(totals) or (not totals.edition and _look_large(self._roots)):
            return False
        # The editions differ if the file was rebuilt, or written for other roots.
        if self._clock() < self._next_scan and totals.edition == self._edition:
            return True
        found = self._scan()
        if totals.edition == self._edition:
            return True
        changed = _changed(found, self.look(IndexFile.stamps)).values()
        if len(found.sources) > _FEW_FILES or sum(map(_size, changed)) > _FEW_BYTES:
            return False
        self._write(found, wait=True)
        return True

    def look(self, question: Callable[[IndexFile], T]) -> T:
        """Answer from the index as it stands. A damaged one is replaced, at once if it is small.

        An error with another cause recurs, and is raised.
        """
        with contextlib.suppress(*DAMAGE), reading(self.file) as store:
            return question(store)
        with locked(self.file):
            try:
                with reading(self.file) as store:  # Another may have replaced it meanwhile.
                    return question(store)
            except DAMAGE as error:
                self._discard(error)
        self.catch_up()
        with reading(self.file) as store:
            return question(store)

    def _ask(self, question: Callable[[IndexFile], T]) -> T:
        if not self.catch_up():
            with contextlib.suppress(BlockingIOError):  # Another is at it.
                self._write(self._scan(), wait=False)
        return self.look(question)

    def _scan(self) -> Scan:
        started = self._clock()
        found = scan(self._roots)
        pause = max(_MIN_SCAN_PAUSE, (self._clock() - started) * _PAUSE_PER_SCAN_SECOND)
        self._edition, self._next_scan = _edition(found), started + pause
        return found

    def _write(self, found: Scan, *, wait: bool) -> None:
        with locked(self.file, wait=wait):
            try:
                with writing(self.file) as store:
                    _update(store, found)
            except DAMAGE as error:
                self._discard(error)
                with writing(self.file) as store:
                    _update(store, found)

    def _discard(self, error: Exception) -> None:
        logger.info("Rebuilding the docs index %s: %s", self.file, error)
        discard(self.file)


def _update(store: IndexWriter, found: Scan) -> None:
    old, edition = store.stamps(), _edition(found)
    changed = _changed(found, old)
    paths = [*(old.keys() - found.sources.keys()), *changed]
    if not paths and store.totals().edition == edition:
        return
    commit_at = 0.0
    for done, path in enumerate(paths):
        if time.monotonic() >= commit_at:
            store.commit(waiting=min(len(paths) - done, len(changed)))
            commit_at = time.monotonic() + _COMMIT_SECONDS
        store.remove(path)
        if source := changed.get(path):
            try:
                store.add(path, source, read_page(source))
            except Unusable as problem:
                store.add_problem(path, source, str(problem))
    store.commit(waiting=0, edition=edition)


def _are_few(totals: Totals) -> bool:
    return totals.pages + totals.waiting <= _FEW_FILES


def _look_large(roots: Sequence[Root]) -> bool:
    """A glance at docs that are not yet indexed, since a scan of many takes seconds and memory."""
    names = (name for root in roots for _, _, files in os.walk(root.path) for name in files)
    return any(islice(names, _MANY_FILES, None))


def _changed(found: Scan, stamps: Mapping[str, str]) -> dict[str, Source]:
    return {path: it for path, it in sorted(found.sources.items()) if stamps.get(path) != it.stamp}


def _edition(found: Scan) -> str:
    stamps = [(path, source.stamp) for path, source in found.sources.items()]
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()


def _size(source: Source) -> int:
    try:
        return source.file.stat().st_size
    except OSError:
        return 0
