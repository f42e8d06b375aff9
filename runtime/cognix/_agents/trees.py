"""Lists, copies and removes a project's folder, quickly. All of it blocks."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

Stamp: TypeAlias = tuple[int, int, int, int, int]
"""A file's size, modification time and mode, which its copy shares; then its inode and its change
time, which nobody can set."""

_WORKERS = 4
_GROUP_FILES = 1000
_PASSED_OVER = ("Permission denied", "No such file or directory")


def stamp(path: Path) -> Stamp | None:
    try:
        return _stamp(path.lstat())
    except OSError:
        return None


def stamps(folder: Path) -> dict[str, Stamp]:
    """Of each file and link in a folder, by its path from there. Git's own files are left out."""
    found: dict[str, Stamp] = {}
    _walk(folder, "", found, lambda prefix, names: None)
    return found


def copy(folder: Path, target: Path) -> dict[str, Stamp]:
    """Copy all that can be read, in several processes. Gives the `stamps` from just before."""
    before: dict[str, Stamp] = {}
    parts: list[Future[bool]] = []
    target.mkdir(parents=True)
    with ThreadPoolExecutor(_WORKERS) as pool:

        def start(prefix: str, names: list[str]) -> None:
            parts.append(pool.submit(_copy, folder / prefix, names, target / prefix))

        _walk(folder, "", before, start)
    if {part.result() for part in parts} <= {True}:
        return before
    return {name: it for name, it in before.items() if os.path.lexists(target / name)}


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # some tools leave folders that cannot be written
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True, check=False)
        shutil.rmtree(folder, ignore_errors=True)


def _stamp(found: os.stat_result) -> Stamp:
    return found.st_size, found.st_mtime_ns, found.st_mode, found.st_ino, found.st_ctime_ns


def _walk(
    folder: Path, prefix: str, found: dict[str, Stamp], take: Callable[[str, list[str]], None]
) -> int | None:
    """Stamp what is under `prefix`, and pass it to `take` in groups of names from one folder.

    A small folder is left whole for its parent to pass on, and gives its number of files.
    """
    group, weight, is_split = list[str](), 0, not prefix
    with contextlib.suppress(OSError), os.scandir(f"{folder}/{prefix}") as entries:
        for entry in entries:
            size: int | None = _GROUP_FILES
            try:
                if entry.name == ".git":
                    pass
                elif entry.is_dir(follow_symlinks=False):
                    size = _walk(folder, f"{prefix}{entry.name}/", found, take)
                else:
                    found[prefix + entry.name], size = _stamp(entry.stat(follow_symlinks=False)), 1
            except OSError:
                continue
            if size is None:
                is_split = True
                continue
            group.append(entry.name)
            if (weight := weight + (size or 1)) >= _GROUP_FILES:
                take(prefix, group)
                group, weight, is_split = [], 0, True
    if is_split and group:
        take(prefix, group)
    return None if is_split else weight


def _copy(source: Path, names: list[str], place: Path) -> bool:
    """False if a file could not be read or has gone. Any other failure raises `OSError`."""
    place.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        ["cp", "-pRP", "--", *names, place],
        cwd=source,
        env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath, "LC_ALL": "C"},
        capture_output=True,
        check=False,
    )
    complaints = os.fsdecode(done.stderr).splitlines()
    grave = [it for it in complaints if not it.endswith(_PASSED_OVER)]
    if done.returncode and (grave or not complaints):
        raise OSError(f"The folder could not be copied. {''.join(grave[:1])}")
    return not done.returncode
