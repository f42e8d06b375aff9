"""The index file: pages, their passages, and an FTS5 table of the passages' terms."""

import fcntl
import json
import logging
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import TypeVar

import attrs

from cognix._store.sqlite import Database
from cognix.plugin import Passage

from .pages import Page
from .roots import Source
from .terms import index_terms, language_of

T = TypeVar("T")

logger = logging.getLogger(__name__)

FORMAT = 7
"""Raise this whenever the schema, the parsers or the terms change."""

_OPENING_CHARS = 300
_MAX_COMPLETIONS = 12

_SCHEMA = f"""
BEGIN;
CREATE TABLE pages (
    path TEXT PRIMARY KEY, stamp TEXT NOT NULL, weight REAL NOT NULL, length INTEGER NOT NULL,
    problem TEXT
);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, length INTEGER NOT NULL,
    heading TEXT NOT NULL, text TEXT NOT NULL, url TEXT
);
CREATE INDEX passages_by_page ON passages (path, length);
CREATE VIRTUAL TABLE terms USING fts5 (
    title, summary, opening, parents, heading, body, tokenize = "ascii tokenchars '_'"
);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (terms, instance);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (terms, row);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@attrs.frozen
class Totals:
    pages: int
    passages: int
    length: int


@attrs.frozen
class Hit:
    """Where some terms occur in one field of one passage."""

    passage: int
    field: str
    offsets: list[int]
    passage_length: int
    path: str
    page_length: int
    weight: float


def with_index_file(file: Path, job: Callable[["IndexFile"], T]) -> T:
    """Run `job` with the index to itself, starting over once with a new file if it fails.

    Damage shows as almost any database error; one with another cause recurs, and is raised.
    The lock is a file of its own, since it must also cover replacing the index.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{file}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            return _run(file, job)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            logger.info("Rebuilding the docs index %s: %s", file, error)
        for suffix in ("", "-journal", "-wal", "-shm"):
            Path(f"{file}{suffix}").unlink(missing_ok=True)
        return _run(file, job)


def _run(file: Path, job: Callable[["IndexFile"], T]) -> T:
    with closing(sqlite3.connect(file)) as connection:
        db = Database(connection, execute_plugins=False)
        if not db.table_names():
            db.executescript(_SCHEMA)
        if db.execute("PRAGMA user_version").fetchone() != (FORMAT,):
            raise sqlite3.DatabaseError("it is in another format")
        with db.atomic():
            return job(IndexFile(db))


@attrs.frozen
class IndexFile:
    _db: Database

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT path, stamp FROM pages"))

    def problems(self) -> list[str]:
        rows = self._db.execute("SELECT path, problem FROM pages WHERE problem IS NOT NULL")
        return [f"{path}: {problem}" for path, problem in rows]

    def totals(self) -> Totals:
        sql = "SELECT count(DISTINCT path), count(*), coalesce(sum(length), 0) FROM passages"
        return Totals(*self._db.execute(sql).fetchone())

    def hits(self, terms: Collection[str]) -> list[Hit]:
        """Terms are bound as values, so no text is ever read as FTS5 query syntax."""
        sql = f"""
            SELECT doc, col, offsets, passages.length, path, pages.length, weight
            FROM (
                SELECT doc, col, json_group_array(offset) AS offsets FROM occurrences
                WHERE term IN ({", ".join("?" * len(terms))}) GROUP BY doc, col
            )
            JOIN passages ON id = doc JOIN pages USING (path)
        """
        rows = self._db.execute(sql, list(terms))
        return [Hit(doc, col, json.loads(offsets), *rest) for doc, col, offsets, *rest in rows]

    def terms_starting(self, prefix: str) -> set[str]:
        sql = "SELECT term FROM vocabulary WHERE term > ? AND term < ? LIMIT ?"
        rows = self._db.execute(sql, [prefix, f"{prefix}\U0010ffff", _MAX_COMPLETIONS])
        return {term for (term,) in rows}

    def passage(self, passage: int) -> Passage:
        sql = "SELECT path, heading, text, url FROM passages WHERE id = ?"
        return Passage(*self._db.execute(sql, [passage]).fetchone())

    def page(self, path: str) -> list[Passage]:
        sql = "SELECT path, heading, text, url FROM passages WHERE path = ? ORDER BY id"
        return [Passage(*row) for row in self._db.execute(sql, [path])]

    def add(self, path: str, source: Source, page: Page) -> None:
        language = language_of(" ".join([page.title, *(piece.text for piece in page.pieces)]))
        title = f"{page.title} {PurePosixPath(path).with_suffix('')}"
        summary, opening, length = page.summary, page.pieces[0].text[:_OPENING_CHARS], 0
        for piece in page.pieces:
            texts = (title, summary, opening, " ".join(piece.parents), piece.heading, piece.text)
            fields = [index_terms(text, language) for text in texts]
            row = self._db.execute(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)",
                [path, len(fields[-1]), piece.heading, piece.text, piece.url],
            )
            self._db.execute(
                "INSERT INTO terms (rowid, title, summary, opening, parents, heading, body)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                [row.lastrowid, *map(" ".join, fields)],
            )
            summary = opening = ""  # The first passage alone carries these.
            length += len(fields[-1])
        self._add_page(path, source, length, None)

    def add_problem(self, path: str, source: Source, problem: str) -> None:
        """Remember a file that cannot be indexed, so it is not read again until it changes."""
        self._add_page(path, source, 0, problem)

    def remove(self, path: str) -> None:
        self._db.execute(
            "DELETE FROM terms WHERE rowid IN (SELECT id FROM passages WHERE path = ?)", [path]
        )
        self._db.execute("DELETE FROM passages WHERE path = ?", [path])
        self._db.execute("DELETE FROM pages WHERE path = ?", [path])

    def _add_page(self, path: str, source: Source, length: int, problem: str | None) -> None:
        self._db.execute(
            "INSERT INTO pages VALUES (?, ?, ?, ?, ?)",
            [path, source.stamp, source.weight, length, problem],
        )
