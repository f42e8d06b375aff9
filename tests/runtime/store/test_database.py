import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from cognix._model.errors import StartupError
from cognix._store import database, gaps, messages
from cognix._store.database import Store
from cognix._store.feed import Follower


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my #1 100% cognix.db"


@pytest.fixture
def store(path):
    with closing(Store(path)) as store:
        yield store


def emit(store, *numbers):
    with store.transaction(durable=False) as tx:
        for number in numbers:
            tx.emit("number", number)


async def read(follower):
    return [(event.type, json.loads(event.data)) for event in await follower.receive()]


@pytest.mark.invariant(1)
def test_a_mutation_with_no_event_is_rolled_back_and_the_reader_cannot_write(store):
    insert = "INSERT INTO settings VALUES ('a', '1')"

    with pytest.raises(RuntimeError, match="no event"), store.transaction() as tx:
        tx.execute(insert)
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        store.query(insert)

    assert store.query("SELECT * FROM settings") == []


@pytest.mark.invariant(1)
def test_a_failed_transaction_leaves_neither_rows_nor_events(store):
    def fail_midway():
        with store.transaction() as tx:
            gaps.record(tx, "Why?")
            raise OSError("disk full")

    cursor = store.cursor
    with pytest.raises(OSError, match="disk full"):
        fail_midway()

    assert (gaps.listing(store), store.cursor) == ([], cursor)
    assert store.query("SELECT max(id) FROM events") == [(cursor,)]


@pytest.mark.invariant(2)
async def test_a_slow_reader_gets_every_event_once_in_order(store):
    follower, got = Follower(store, store.cursor), []
    emit(store, *range(1000))

    while len(got) < 1000:
        got += await read(follower)

    assert got == [("number", number) for number in range(1000)]


async def test_a_late_reader_gets_the_text_that_is_not_saved_yet_after_the_log(store):
    cursor = store.cursor
    emit(store, 1)
    store.broadcast("text", "a")
    follower = Follower(store, cursor)

    assert await read(follower) == [("number", 1)]
    [event] = await follower.receive()
    assert (event.data, event.id) == ('"a"', None)


@pytest.mark.invariant(2)
async def test_a_cursor_that_is_too_old_or_not_ours_gets_reset(store, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "EVENTS_KEPT", 10)
    with closing(Store(tmp_path / "older.db", lambda: datetime(2020, 1, 1, tzinfo=UTC))) as other:
        foreign = other.cursor
    old = store.cursor
    emit(store, 7)
    assert await read(Follower(store, 0)) == [("number", 7)]
    emit(store, *range(600))

    for cursor in (old, foreign, 0, -1, store.cursor + 1):
        assert await read(Follower(store, cursor)) == [("reset", {"cursor": store.cursor})]


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE photos (name)")


@pytest.mark.invariant(21)
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (newer, "newer Cognix"),
        (foreign, "not a Cognix database"),
        (lambda path: path.write_bytes(b"not a database" * 99), "corrupt"),
        (lambda path: path.write_bytes(b"x"), "corrupt"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "corrupt"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 200_000), "corrupt"),
    ],
    ids=["newer", "foreign", "text", "one byte", "cut short", "overwritten"],
)
def test_a_newer_or_corrupt_database_is_refused_and_left_as_it_is(path, spoil, words):
    Store(path).close()
    spoil(path)
    before = path.read_bytes()

    with pytest.raises(StartupError, match=words):
        Store(path)

    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("query", "hits"),
    [("node-07", 1), ("restarting", 1), ("cafe", 1), ('"', 0), ("NEAR( OR *", 0), ("", 0)],
)
def test_the_thread_is_searched_by_words_never_by_operators(store, query, hits):
    with store.transaction() as tx:
        messages.add(tx, messages.note(tx, "failed", "node-07 won't restart at the café", None))

    assert len(messages.search(store, query, 10)) == hits
