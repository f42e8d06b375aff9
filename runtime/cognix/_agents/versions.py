"""Keeps versions of the files that agents change, and puts one in a file's place. All of it blocks.

A version is a file's mode and the digest of its bytes, or of a link's target. None is no file.
"""

import contextlib
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from cognix._store.database import new_id
from cognix.plugin import ToolError

KEPT_DAYS = 90
NO_FILE = "other"
"""In place of a version: a folder, a device, or a path that leads through a link."""


@frozen
class Versions:
    _folder: Path

    def keep(self, path: Path) -> str | None:
        """The version that is at `path` now, which can then be put back."""
        if not isinstance(mode := _mode(path), int):
            return mode
        if (known := version_of(path)) not in (None, NO_FILE):
            with contextlib.suppress(FileNotFoundError):
                os.utime(self.file(str(known)))  # so that it is kept for as long again
                return known
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _temporary(self._folder) as draft:
            if stat.S_ISLNK(mode):
                draft.write_bytes(os.fsencode(os.readlink(path)))  # noqa: PTH115 (as it is spelt)
            else:
                shutil.copyfile(path, draft)
            version = f"{mode:o}-{_digest(draft)}"
            _sync(draft)
            draft.replace(self.file(version))
        return version

    def file(self, version: str) -> Path:
        return self._folder / version.partition("-")[2]

    def put(self, path: Path, version: str | None, folders: int) -> None:
        """`folders` is how many of those above a file go with it, if they are then empty."""
        if version is None:
            path.unlink()
            with contextlib.suppress(OSError):
                for parent in path.parents[:folders]:
                    parent.rmdir()
            return
        if not (kept := self.file(version)).exists():
            raise ToolError(f"That version is gone. Cognix keeps one for {KEPT_DAYS} days.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with _temporary(path.parent) as draft:
            if stat.S_ISLNK(mode_of(version)):
                draft.symlink_to(os.fsdecode(kept.read_bytes()))
            else:
                draft.touch(0o600)
                shutil.copyfile(kept, draft)
                _sync(draft)
                draft.chmod(stat.S_IMODE(mode_of(version)))
            draft.replace(path)

    def forget_old(self) -> None:
        oldest = time.time() - KEPT_DAYS * 86400
        for file in self._folder.glob("*"):
            with contextlib.suppress(OSError):
                if file.stat().st_mtime < oldest:
                    file.unlink()


def version_of(path: Path) -> str | None:
    if not isinstance(mode := _mode(path), int):
        return mode
    if stat.S_ISLNK(mode):
        target = os.fsencode(os.readlink(path))  # noqa: PTH115
        return f"{mode:o}-{hashlib.sha256(target).hexdigest()}"
    return f"{mode:o}-{_digest(path)}"


def mode_of(version: str) -> int:
    return int(version.partition("-")[0], 8)


def missing_folders(path: Path) -> int:
    """How many of the folders above a path do not exist."""
    return next(at for at, parent in enumerate(path.parents) if parent.is_dir())


def _mode(path: Path) -> int | str | None:
    if os.path.realpath(path.parent) != str(path.parent):
        return NO_FILE
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    return stat.S_IFLNK if stat.S_ISLNK(mode) else mode if stat.S_ISREG(mode) else NO_FILE


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


@contextlib.contextmanager
def _temporary(folder: Path) -> Iterator[Path]:
    draft = folder / f".{new_id('cognix')}"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
