import itertools
import re
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from cognix._cli.root import build
from cognix._home.folders import Home
from cognix._store.database import Store
from cognix.testing import Service


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = Home.at(tmp_path / "my h?me #1")
    home.create()
    with closing(Store(home.database)):
        pass
    monkeypatch.setenv("COGNIX_HOME", str(home.data_dir))
    monkeypatch.chdir(tmp_path)
    return home


def cognix(*words):
    return CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)


def change(file, sql):
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


def damage(file):
    """Spoil one index, which opening the file and copying it do not notice."""
    [(page,)] = change(file, "SELECT max(rootpage) FROM sqlite_master WHERE type = 'index'")
    [(size,)] = change(file, "PRAGMA page_size")
    with file.open("r+b") as raw:
        raw.seek((page - 1) * size)
        raw.write(b"\xff" * size)


def test_a_backup_taken_amid_writes_restores_that_moment(home):
    def write():
        for number in itertools.count(1):
            service.call("PATCH", "/settings", {"persona": f"Number {number}"})
            written.append(number)
            if enough.is_set():
                return

    written, enough = [], threading.Event()
    with Service(home.data_dir, {"brain": "none"}) as service, ThreadPoolExecutor() as pool:
        service.ask("How do I back up?")
        thread, writer = service.thread()["messages"], pool.submit(write)
        try:
            first = service.until(lambda: written[-1:])[0]
            file = Path(cognix("backup").output.strip())
            last = written[-1] + 1
            service.until(lambda: written[-1] > last)
        finally:
            enough.set()
        writer.result()
        assert "service stop" in cognix("restore", file).output
        service.stop(signal.SIGKILL)  # which leaves later changes in the write-ahead log

        assert cognix("restore", file).exit_code == 0
        service.start()

        assert first <= int(service.call("GET", "/settings")["persona"].split()[1]) <= last
        assert service.thread()["messages"] == thread
    assert list((home.data_dir / "backups").iterdir()) == [file]
    assert file.stat().st_mode & 0o777 == 0o600
    [replaced] = home.data_dir.glob("replaced-*/cognix.db")
    assert f"Number {written[-1]}" in str(change(replaced, "SELECT * FROM settings"))


def test_a_backup_moves_the_thread_to_a_new_home(home, tmp_path, monkeypatch):
    assert cognix("backup", "mine.db").output == f"{tmp_path / 'mine.db'}\n"
    monkeypatch.setenv("COGNIX_HOME", "new")

    assert cognix("restore", "mine.db").exit_code == 0

    events = "SELECT * FROM events"
    assert change(tmp_path / "new/cognix.db", events) == change(home.database, events) != []
    assert (tmp_path / "new/cognix.db").stat().st_mode & 0o777 == 0o600


def test_a_corrupt_database_is_not_backed_up_but_can_be_replaced(home, tmp_path):
    cognix("backup", "good.db")
    damage(home.database)

    refused = cognix("backup", "bad.db")

    assert (refused.exit_code, "No backup was made" in refused.output) == (1, True)
    assert {path.name for path in tmp_path.iterdir()} == {home.data_dir.name, "good.db"}
    assert cognix("restore", "good.db").exit_code == 0
    assert change(home.database, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("taken", "already exists"),
        ("link", "already exists"),
        ("no/such", "no folder"),
        ("unmounted/", "no folder"),
    ],
)
def test_a_backup_overwrites_nothing(home, tmp_path, target, reason):
    (tmp_path / "taken").write_text("Precious")
    (tmp_path / "link").symlink_to("elsewhere")

    result = cognix("backup", target)

    assert (result.exit_code, reason in result.output) == (1, True)
    assert (tmp_path / "taken").read_text() == "Precious"
    assert not (tmp_path / "elsewhere").exists()


def test_with_no_database_there_is_no_backup(home):
    home.database.unlink()

    assert "nothing to back up" in cognix("backup").output
    assert not home.database.exists()


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda file: file.write_text(""), "not a Cognix database"),
        (lambda file: file.write_text("Dear diary" * 100), "not a database"),
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "malformed"),
        (lambda file: change(file, "PRAGMA application_id = 7"), "not a Cognix database"),
        (lambda file: change(file, "PRAGMA user_version = 999"), "newer Cognix"),
        (damage, "corrupt|malformed"),
    ],
    ids=["empty", "text", "cut", "foreign", "newer", "damaged"],
)
def test_a_bad_backup_changes_nothing(home, tmp_path, spoil, reason):
    cognix("backup", "mine.db")
    spoil(tmp_path / "mine.db")
    before = home.database.read_bytes()

    result = cognix("restore", "mine.db")

    assert result.exit_code == 1
    assert re.search(f"Nothing was restored: .*({reason})", result.output)
    assert home.database.read_bytes() == before
