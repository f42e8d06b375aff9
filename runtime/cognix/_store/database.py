"""The one writer. Every change is a whole transaction that also appends an event.

Transactions are plain synchronous code on the event loop. With no checkpoint inside, one
cannot be cancelled midway or interleaved, and every read sees a state that matches `cursor`.
So a writer waits for another process's lock beforehand, in `Store.writable`.
"""

import contextlib
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

import trio
from attrs import frozen

from cognix._model.convert import records
from cognix._model.errors import StartupError
from cognix._model.json_values import dumps
from cognix.plugin import Json

from . import schema
from .migrations import migrate

EVENTS_KEPT = 20_000
_PRUNE_EVERY = 500
_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 0.2


@frozen
class Event:
    type: str
    data: str
    """JSON, written once however many readers there are."""
    id: int | None = None


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"


class Transaction:
    def __init__(self, db: sqlite3.Connection, now: datetime, zone: tzinfo | None) -> None:
        self._db = db
        self.zone = zone
        self.now = now
        self.events: list[tuple[str, str]] = []

    def execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(sql, values)

    def query(self, sql: str, *values: object) -> list[Any]:
        """Read rows as this transaction has left them so far."""
        return self.execute(sql, *values).fetchall()

    def emit(self, event: str, data: Json) -> None:
        self.events.append((event, dumps(records.unstructure(data))))


class Store:
    def __init__(self, path: Path, now: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self._path = path.absolute()
        self.now = now
        self.zone: tzinfo | None = None
        """The owner's, which the settings keep up to date. None is the machine's."""
        self._writer = _open(path)
        self._syncing: bool | None = None
        self._postponed: list[Callable[[Transaction], None]] = []
        self._has_postponed = trio.Event()
        self._reader = sqlite3.connect(path)
        self._reader.execute("PRAGMA query_only = ON")
        # Ids start at the clock, so that a cursor from another database is out of range here.
        [(latest,)] = self.query("SELECT max(id) FROM events")
        self.cursor: int = latest or int(now().timestamp() * 1000)
        self.unsaved: list[Event] = []
        """Streaming text that has gone out and is not yet in the log."""
        self.changed = trio.Event()
        self.listeners: list[Callable[[str], None]] = []
        """Called with the type of each event, after its commit. They must not block."""
        self.recorders: list[Callable[[Transaction], None]] = []
        """Called with each transaction before its commit, to add what follows from its events."""
        if latest is None:
            with self.transaction() as tx:
                tx.emit("thread.created", {})

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        """Read committed rows. This connection cannot write."""
        return self._reader.execute(sql, values).fetchall()

    def query_apart(self, sql: str, *values: object) -> list[Any]:
        """As `query`, on a connection of its own, so that a slow one can run in any thread."""
        with schema.read_only(self._path) as db:
            return db.execute(sql, values).fetchall()

    @property
    def is_locked(self) -> bool:
        """Whether another process holds the write lock."""
        try:
            with _immediately(self._writer):
                return False
        except sqlite3.OperationalError as error:
            return error.sqlite_errorname.startswith("SQLITE_BUSY")

    async def writable(self) -> None:
        """Wait out another process's lock. Write before the next checkpoint."""
        pause = _FIRST_PAUSE
        while self.is_locked:
            await trio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def write_soon(self, write: Callable[[Transaction], None], *, durable: bool = True) -> None:
        """For code that cannot wait: write now or, under a lock, as soon as that is gone."""
        if self.is_locked:
            self._postponed.append(write)
            self._has_postponed.set()
        else:
            with self.transaction(durable=durable) as tx:
                write(tx)

    async def write_postponed(self) -> None:
        """Runs for as long as the service does."""
        while True:
            await self._has_postponed.wait()
            await self.writable()
            self._has_postponed = trio.Event()
            with contextlib.suppress(sqlite3.OperationalError), self.transaction():
                pass  # each transaction begins with them, so a later one tries again

    @contextlib.contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[Transaction]:
        """Every commit survives SIGKILL; a `durable` one is also synced against a power cut."""
        db = self._writer
        if durable != self._syncing:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._syncing = durable
        tx = Transaction(db, self.now(), self.zone)
        changes, cursor = db.total_changes, self.cursor
        with _immediately(db):
            for write in self._postponed:
                write(tx)
            yield tx
            if db.total_changes != changes and not tx.events:
                raise RuntimeError("a transaction changed rows and appended no event")
            for recorder in self.recorders:
                recorder(tx)
            for event, data in tx.events:
                cursor += 1
                tx.execute("INSERT INTO events VALUES (?, ?, ?)", cursor, event, data)
                if cursor % _PRUNE_EVERY == 0:
                    tx.execute("DELETE FROM events WHERE id <= ?", cursor - EVENTS_KEPT)
        self.cursor, self._postponed = cursor, []
        self._wake()
        for event, _ in tx.events:
            for listener in self.listeners:
                listener(event)

    def broadcast(self, event: str, data: Json) -> None:
        """Send an event to live readers now, ahead of the transaction that will save it."""
        self.unsaved.append(Event(event, dumps(data)))
        self._wake()

    def _wake(self) -> None:
        self.changed.set()
        self.changed = trio.Event()


@contextlib.contextmanager
def _immediately(connection: sqlite3.Connection) -> Iterator[None]:
    """A transaction that takes the write lock first, so that a refusal comes before any work."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def _open(path: Path) -> sqlite3.Connection:
    schema.inspect(path)
    try:
        path.touch(mode=0o600)
        db = sqlite3.connect(path)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA secure_delete = ON")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchall():
            db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        migrate(db)
        db.execute("PRAGMA busy_timeout = 0")
    except (sqlite3.Error, OSError) as error:
        raise StartupError(f"{path} cannot be opened: {error}.") from None
    return db
