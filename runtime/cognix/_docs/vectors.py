"""The passages' vectors: kept by their text, so that an edit costs only what it changed."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from .encoder import Encoder, Floats
from .index_file import MANUAL, reading
from .postings import HISTORY
from .terms import without_link_targets

_NEAREST = 60
_SAVED_AT_ONCE = 32
_ENOUGH = 0.9
"""With fewer of the passages than this, those that have a vector would have an unfair lead."""


class Vectors:
    """Finds the passages of the index in `index_file` that are nearest to a text."""

    def __init__(self, file: Path, index_file: Path, encoder: Encoder) -> None:
        self._file, self._index_file, self._encoder = file, index_file, encoder
        self._ids: list[int] = []
        self._matrix: Floats = np.empty((0, 0), np.float32)
        self._edition: str | None = None
        self._done = 0

    @property
    def is_current(self) -> bool:
        """Whether the index is as `update` last saw it. One being written is left to finish."""
        with reading(self._index_file) as store:
            return store.totals().edition in ("", self._edition)

    def update(self) -> Iterator[tuple[int, int]]:
        """Embed what is new. Yields how many of how many are done, first and after each one."""
        with reading(self._index_file) as store:
            self._edition = store.totals().edition
            hosts_first = sorted(store.every_passage(), key=lambda it: it[1].startswith(MANUAL))
            texts = {
                passage: _text(*parts)
                for passage, path, *parts in hosts_first
                if not HISTORY.search(path)
            }
        self._ids, self._done = list(texts), 0
        self._matrix = np.zeros((len(texts), len(self._encoder.encode(""))), np.float32)
        rows: dict[bytes, list[int]] = {}
        for row, text in enumerate(texts.values()):
            rows.setdefault(hashlib.sha256(text.encode()).digest()[:16], []).append(row)

        with closing(sqlite3.connect(self._file)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            unused = []
            for key, saved in db.execute("SELECT key, vector FROM vectors"):
                if key in rows:
                    self._put(rows.pop(key), saved)
                else:
                    unused.append([key])
            if len(unused) > max(len(texts), 20_000):  # Fewer may be a host's that is off for now.
                db.executemany("DELETE FROM vectors WHERE key = ?", unused)
            db.commit()
            yield self._done, len(texts)
            for count, (key, at) in enumerate(rows.items()):
                vector = self._encoder.encode(texts[self._ids[at[0]]]).astype(np.float16).tobytes()
                db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", [key, vector])
                self._put(at, vector)
                if count % _SAVED_AT_ONCE == 0:
                    db.commit()
                yield self._done, len(texts)
            db.commit()

    def nearest(self, text: str) -> list[tuple[int, float]]:
        """Passages by id, each with its cosine, nearest first."""
        if not self._done or self._done < _ENOUGH * len(self._ids):
            return []
        cosines = self._matrix @ self._encoder.encode(text)
        return [(self._ids[row], float(cosines[row])) for row in np.argsort(-cosines)[:_NEAREST]]

    def _put(self, rows: list[int], vector: bytes) -> None:
        self._matrix[rows] = np.frombuffer(vector, np.float16)
        self._done += len(rows)


def _text(title: str, parents: str, heading: str, text: str) -> str:
    names = dict.fromkeys(filter(None, [title, *parents.split(" > "), heading]))
    return f"{' > '.join(names)}\n{' '.join(without_link_targets(text).split())[:700]}"
