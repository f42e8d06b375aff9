"""The index file: pages, their passages, and where each term stands in each page.

One writer at a time holds a lock file. Readers take no lock, and see its last commit.
"""

import fcntl
import json
import marshal
import os
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import attrs

from cognix.plugin import Passage

from .pages import Page
from .postings import count_terms, standing, wordiness
from .roots import Source

FORMAT = 21
"""Raise this whenever the schema, the parsers or the terms change."""

MANUAL = "cognix/"
"""The paths of Cognix's own pages start with this."""

DAMAGE = (sqlite3.DatabaseError, UnicodeDecodeError)
"""Damage shows as almost any database error."""

_MAX_COMPLETIONS = 12
_USUAL_PAGE = 1200
"""In terms."""

# The ids of a page's passages are consecutive, and none is ever used again.
_SCHEMA = f"""
BEGIN;
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, problem TEXT,
    title TEXT, language TEXT, weight REAL, length INTEGER, first INTEGER, passages INTEGER,
    file BLOB, changed TEXT
);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, page INTEGER NOT NULL,
    parents TEXT NOT NULL, heading TEXT NOT NULL, text TEXT NOT NULL, url TEXT
);
CREATE TABLE postings (
    page INTEGER, term TEXT, impact REAL, in_names REAL, in_text INTEGER, passages INTEGER,
    detail BLOB, PRIMARY KEY (page, term)
) WITHOUT ROWID;
CREATE INDEX postings_by_impact ON postings (term, impact DESC);
CREATE TABLE terms (term TEXT PRIMARY KEY, passages INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE totals (pages, passages, length, waiting, language, edition);
INSERT INTO totals VALUES (0, 0, 0, 0, NULL, '');
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_LISTED = "(SELECT value FROM json_each(?))"
_PASSAGES = "SELECT path, heading, text, url FROM passages JOIN pages ON page = pages.id"


@attrs.frozen
class Totals:
    pages: int
    passages: int
    length: int
    waiting: int
    """Pages that the writer has yet to index."""
    language: str | None
    """That of most of the hosts' docs."""
    edition: str
    """Stands for the files that are indexed; empty until all of them are."""


class PageRow(NamedTuple):
    path: str
    weight: float
    length: int
    first: int
    """The id of its first passage."""

    @property
    def is_manual(self) -> bool:
        return self.path.startswith(MANUAL)


@contextmanager
def locked(file: Path, *, wait: bool = True) -> Iterator[None]:
    """Be the only writer. The lock is a file of its own, since it also covers replacing the index.

    Raises `BlockingIOError` if there is another and `wait` is false.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{file}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def discard(file: Path) -> None:
    for suffix in ("-journal", "-wal", "-shm", ""):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


@contextmanager
def reading(file: Path) -> Iterator["IndexFile"]:
    """One snapshot of the index. One that is missing or in another format reads as empty."""
    if file.exists():
        with closing(sqlite3.connect(file)) as db:
            db.execute("BEGIN")
            if db.execute("PRAGMA user_version").fetchone() == (FORMAT,):
                yield IndexFile(db)
                return
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(_SCHEMA)
        yield IndexFile(db)


@contextmanager
def writing(file: Path) -> Iterator["IndexWriter"]:
    """Needs the lock."""
    with closing(sqlite3.connect(file)) as db:
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64000")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA}")
        if db.execute("PRAGMA user_version").fetchone() != (FORMAT,):
            raise sqlite3.DatabaseError("it is in another format")
        yield IndexWriter(db)


class IndexFile:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def totals(self) -> Totals:
        return Totals(*self._db.execute("SELECT * FROM totals").fetchone())

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT path, stamp FROM pages"))

    def problems(self) -> list[str]:
        rows = self._db.execute("SELECT path, problem FROM pages WHERE problem IS NOT NULL")
        return [f"{path}: {problem}" for path, problem in rows]

    def paths(self) -> list[str]:
        sql = "SELECT path FROM pages WHERE problem IS NULL ORDER BY path"
        return [path for (path,) in self._db.execute(sql)]

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """How many passages hold each of `terms` that any holds."""
        sql = f"SELECT term, passages FROM terms WHERE term IN {_LISTED} AND passages"
        return dict(self._db.execute(sql, [_json(terms)]))

    def terms_starting(self, prefix: str) -> set[str]:
        sql = "SELECT term FROM terms WHERE term > ? AND term < ? AND passages LIMIT ?"
        rows = self._db.execute(sql, [prefix, f"{prefix}\U0010ffff", _MAX_COMPLETIONS])
        return {term for (term,) in rows}

    def pages_about(self, term: str, limit: int) -> list[tuple[int, float]]:
        """The pages where a term weighs most, each with that weight."""
        sql = "SELECT page, impact FROM postings WHERE term = ? ORDER BY impact DESC LIMIT ?"
        return self._db.execute(sql, [term, limit]).fetchall()

    def pages(self, ids: Collection[int]) -> dict[int, PageRow]:
        sql = f"SELECT id, path, weight, length, first FROM pages WHERE id IN {_LISTED}"
        return {page: PageRow(*row) for page, *row in self._db.execute(sql, [_json(ids)])}

    def manual_pages(self) -> set[int]:
        rows = self._db.execute(f"SELECT id FROM pages WHERE path GLOB '{MANUAL}*'")
        return {page for (page,) in rows}

    def page_counts(
        self, pages: Collection[int], terms: Collection[str]
    ) -> list[tuple[int, str, float, int]]:
        """Page, term, and the `in_names` and `in_text` of that posting."""
        sql = f"""
            SELECT page, term, in_names, in_text FROM postings
            WHERE page IN {_LISTED} AND term IN {_LISTED}
        """
        return self._db.execute(sql, [_json(pages), _json(terms)]).fetchall()

    def passage_counts(self, page: int, term: str) -> tuple[dict[int, float], dict[int, int]]:
        """The `counts` and `places` of a posting."""
        sql = "SELECT detail FROM postings WHERE page = ? AND term = ?"
        try:
            counts, places = marshal.loads(self._db.execute(sql, [page, term]).fetchone()[0])
        except (EOFError, TypeError, ValueError) as error:
            raise sqlite3.DatabaseError("a posting cannot be read") from error
        return counts, places

    def pages_of(self, passages: Collection[int]) -> dict[int, int]:
        sql = f"SELECT id, page FROM passages WHERE id IN {_LISTED}"
        return dict(self._db.execute(sql, [_json(passages)]))

    def passage(self, passage: int) -> Passage:
        sql = f"{_PASSAGES} WHERE passages.id = ?"
        return Passage(*self._db.execute(sql, [passage]).fetchone())

    def page(self, path: str) -> list[Passage]:
        if not path.isprintable():
            return []
        sql = f"""{_PASSAGES} WHERE path = ? AND passages.id >= first
            AND passages.id < first + pages.passages ORDER BY passages.id"""
        return [Passage(*row) for row in self._db.execute(sql, [path])]

    def every_passage(self) -> Iterator[tuple[int, str, str, str, str, str]]:
        """Id, path, the page's title, the headings above, heading and text."""
        return self._db.execute(
            "SELECT passages.id, path, title, parents, heading, text"
            " FROM passages JOIN pages ON page = pages.id"
        )

    def has_changed(self, path: str) -> bool:
        """Whether an indexed page's own file has changed since."""
        sql = "SELECT file, changed FROM pages WHERE path = ?"
        file, changed = self._db.execute(sql, [path]).fetchone()
        return bool(_changed_at(file) != changed)


class IndexWriter(IndexFile):
    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(db)
        self._frequencies = Counter[str]()

    def add(self, path: str, source: Source, page: Page) -> None:
        counted, weight = count_terms(path, page), source.weight * standing(path)
        file = bytes(source.file)
        number = self._db.execute(
            "INSERT INTO pages VALUES (NULL, ?, ?, NULL, ?, ?, ?, ?,"
            " (SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence), ?, ?, ?)",
            (
                *(path, source.stamp, page.title, counted.language, weight, counted.length),
                *(len(page.pieces), file, _changed_at(file)),
            ),
        ).lastrowid
        self._db.executemany(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)",
            [(number, " > ".join(it.parents), it.heading, it.text, it.url) for it in page.pieces],
        )
        norm, rows = wordiness(counted.length, _USUAL_PAGE, 0.75), []
        for term, it in sorted(counted.postings.items()):
            impact = weight * (it.in_names + it.in_text / norm)
            detail = marshal.dumps((dict(it.counts), dict(it.places)))
            rows.append((number, term, impact, it.in_names, it.in_text, len(it.counts), detail))
            self._frequencies[term] += len(it.counts)
        self._db.executemany("INSERT INTO postings VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def add_problem(self, path: str, source: Source, problem: str) -> None:
        """Remember a file that cannot be indexed, so it is not read again until it changes."""
        sql = "INSERT INTO pages (path, stamp, problem) VALUES (?, ?, ?)"
        self._db.execute(sql, [path, source.stamp, problem])

    def remove(self, path: str) -> None:
        sql = "SELECT id, first, first + passages - 1 FROM pages WHERE path = ?"
        for page, *span in self._db.execute(sql, [path]).fetchall():
            rows = self._db.execute("SELECT term, passages FROM postings WHERE page = ?", [page])
            self._frequencies.subtract(dict(rows))
            self._db.execute("DELETE FROM postings WHERE page = ?", [page])
            self._db.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", span)
            self._db.execute("DELETE FROM pages WHERE id = ?", [page])

    def commit(self, waiting: int, edition: str = "") -> None:
        """Show readers what has been done so far."""
        self._db.executemany(
            "INSERT INTO terms VALUES (?, ?)"
            " ON CONFLICT (term) DO UPDATE SET passages = passages + excluded.passages",
            sorted(self._frequencies.items()),
        )
        self._frequencies.clear()
        self._db.execute(
            """
            UPDATE totals SET waiting = ?, edition = ?, (pages, passages, length) = (
                SELECT count(first), coalesce(sum(passages), 0), coalesce(sum(length), 0) FROM pages
            ), language = (
                SELECT language FROM pages WHERE problem IS NULL AND path NOT GLOB ?
                GROUP BY language ORDER BY sum(length) DESC
            )
            """,
            [waiting, edition, f"{MANUAL}*"],
        )
        self._db.commit()


def _json(values: Collection[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


def _changed_at(file: bytes) -> str | None:
    try:
        return str(os.stat(file).st_mtime_ns)  # noqa: PTH116 (a name need not be text)
    except OSError:
        return None
