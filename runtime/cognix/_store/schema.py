"""The database's format, and the checks made on a file before anything is written to it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from cognix._model.errors import StartupError

from .migrations import VERSION

APPLICATION_ID = 0x43474E58  # "CGNX"
_SMALLEST_PAGE = 512


def read_only(path: Path) -> closing[sqlite3.Connection]:
    """A connection that can neither create the file nor change it."""
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True))


def inspect(path: Path, *, thorough: bool = False) -> None:
    """Refuse a file that is damaged, newer or not ours, without writing to it."""
    if not path.exists() or not path.stat().st_size:
        return
    try:
        if path.stat().st_size < _SMALLEST_PAGE:  # SQLite would take one byte for a new database
            raise sqlite3.DatabaseError("it is too short")
        with read_only(path) as db:
            [(owner,)] = db.execute("PRAGMA application_id")
            [(version,)] = db.execute("PRAGMA user_version")
            tables = db.execute("SELECT name FROM sqlite_master WHERE rootpage > 0").fetchall()
            if version > VERSION:
                raise StartupError(
                    f"{path} was written by a newer Cognix (format {version}; this one reads up "
                    f"to {VERSION}). Upgrade Cognix. The file was left as it is."
                )
            if tables and owner != APPLICATION_ID:
                raise StartupError(f"{path} is not a Cognix database. Move it away to start anew.")
            if thorough:
                [(verdict,)] = db.execute("PRAGMA quick_check(1)")
                if verdict != "ok":
                    raise sqlite3.DatabaseError(" ".join(verdict.split()))
            elif version:
                _touch_every_table(db)
    except sqlite3.OperationalError as error:
        raise StartupError(f"{path} cannot be opened ({error}). It was left as it is.") from None
    except sqlite3.DatabaseError as error:
        raise StartupError(
            f"{path} is corrupt ({error}). It was left as it is: restore a backup, "
            "or move it away to start with an empty thread."
        ) from None


def _touch_every_table(db: sqlite3.Connection) -> None:
    """A check of each table's two ends, which costs the same however long the thread is."""
    names = db.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%WITHOUT ROWID'"
        " AND rootpage > 0"
    )
    for (name,) in names.fetchall():
        for order in ("ASC", "DESC"):
            db.execute(f'SELECT * FROM "{name}" ORDER BY rowid {order} LIMIT 1').fetchall()
