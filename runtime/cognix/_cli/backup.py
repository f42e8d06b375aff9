"""`cognix backup` and `cognix restore`: the database, as one checked file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import click

from cognix._home.folders import Home


@click.command()
@click.argument("given", metavar="[TARGET]", required=False, type=click.Path())
def backup(given: str | None) -> None:
    """Copy the database, even while the service runs.

    TARGET is a new file, or a folder to put one in. Default: `backups` in the home.
    """
    home = Home.locate()
    if not home.database.exists():
        raise click.ClickException(f"There is nothing to back up: {home.database} does not exist.")
    with _explained("No backup was made"):
        target = Path(given or home.data_dir / "backups")
        if not given:
            target.mkdir(mode=0o700, exist_ok=True)
        if target.is_dir() or (given and given.endswith(os.sep)):
            target /= f"cognix-{_now()}.db"
        if os.path.lexists(target):
            raise ValueError(f"{target} already exists. Choose another name, or remove it.")
        if not target.parent.is_dir():
            raise ValueError(f"there is no folder {target.parent}.")
        with _checked_copy(home.database, target.parent) as copy:
            target.touch(mode=0o600, exist_ok=False)  # the name may have been taken meanwhile
            _put(copy, target)
    click.echo(target.absolute())


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Go back to a backup. The database that it replaces is kept."""
    from cognix._home import lock
    from cognix._service import restoring

    home = Home.locate()
    with _explained("Nothing was restored"):
        if lock.is_held(home):
            raise ValueError("the service is running. Run `cognix service stop` first.")
        home.create()
        with lock.hold(home), _checked_copy(file, home.data_dir) as copy:
            journals = [Path(f"{home.database}-{end}") for end in ("wal", "shm", "journal")]
            if present := [path for path in (home.database, *journals) if path.exists()]:
                kept = tempfile.mkdtemp(prefix=f"replaced-{_now()}-", dir=home.data_dir)
                for path in present:  # byte for byte, since it may be corrupt
                    _sync(Path(shutil.copy(path, kept)))
                click.echo(f"The database as it was is in {kept}.")
            restoring.disarm(copy, home.database)
            for journal in journals:
                journal.unlink(missing_ok=True)
            _put(copy, home.database)
    click.echo(f"Restored {file}. Run `cognix` to go on from there.")


@contextmanager
def _checked_copy(source: Path, folder: Path) -> Iterator[Path]:
    """A private file in `folder` with one moment of a database, every page of it read back."""
    import sqlite3

    from cognix._store import migrations, schema

    with tempfile.TemporaryDirectory(prefix=".cognix-", dir=folder) as scratch:
        copy = Path(scratch, "copy.db")
        copy.touch(mode=0o600)
        try:
            with schema.read_only(source.absolute()) as old, closing(sqlite3.connect(copy)) as new:
                old.backup(new)  # in one read transaction, which holds up no writer
                new.execute("PRAGMA journal_mode = DELETE")  # so that it stays a single file
            with schema.read_only(copy.absolute()) as new:
                [(owner,)] = new.execute("PRAGMA application_id")
                [(version,)] = new.execute("PRAGMA user_version")
                [(verdict,)] = new.execute("PRAGMA integrity_check(1)")
        except sqlite3.Error as error:
            raise ValueError(f"{source} could not be copied ({error}).") from None
        if owner != schema.APPLICATION_ID:
            raise ValueError(f"{source} is not a Cognix database.")
        if version > migrations.VERSION:
            raise ValueError(f"{source} was written by a newer Cognix. Upgrade Cognix.")
        if verdict != "ok":
            raise ValueError(f"{source} is corrupt ({' '.join(verdict.split())}).")
        yield copy


@contextmanager
def _explained(outcome: str) -> Iterator[None]:
    import sqlite3

    try:
        yield
    except (OSError, ValueError, sqlite3.Error) as error:
        raise click.ClickException(f"{outcome}: {error}") from None


def _put(copy: Path, target: Path) -> None:
    _sync(copy)
    copy.replace(target)
    _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _now() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
