"""Lists, copies and removes a project's folder, quickly. All of it blocks."""

import contextlib
import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

Stamp: TypeAlias = tuple[int, int, int, int, int]
"""A file's size, modification time and mode, which its copy shares; then its inode and its change
time, which nobody can set."""

_WORKERS = 4
_SMALL_SHARE = 200
_MOST_NAMES = 1000
_PASSED_OVER = ("Permission denied", "No such file or directory")


def stamp(path: Path) -> Stamp | None:
    try:
        return _stamp(path.lstat())
    except OSError:
        return None


def stamps(folder: Path) -> dict[str, Stamp]:
    """Of each file and link in a folder, by its path from there. Git's own files are left out."""
    found, waiting = {}, [""]
    while waiting:
        prefix = waiting.pop()
        with contextlib.suppress(OSError), os.scandir(f"{folder}/{prefix}") as entries:
            for entry in entries:
                if entry.name == ".git":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{prefix}{entry.name}/")
                    continue
                try:
                    found[prefix + entry.name] = _stamp(entry.stat(follow_symlinks=False))
                except OSError:
                    continue
    return found


def copy(folder: Path, target: Path) -> dict[str, Stamp]:
    """Copy all that can be read, in several processes. Gives the `stamps` from just before."""
    before = stamps(folder)
    sizes = Counter[str]()
    for parent, count in Counter(name.rpartition("/")[0] for name in before).items():
        while parent:
            sizes[parent] += count
            parent = parent.rpartition("/")[0]
    share = max(len(before) // (_WORKERS * 4), _SMALL_SHARE)
    with ThreadPoolExecutor(_WORKERS) as pool:
        parts = _parts(folder, target, "", sizes, share)
        is_whole = all(list(pool.map(lambda part: _copy(*part), parts)))
    if is_whole:
        return before
    return {name: it for name, it in before.items() if os.path.lexists(target / name)}


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # some tools leave folders that cannot be written
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True, check=False)
        shutil.rmtree(folder, ignore_errors=True)


def _stamp(found: os.stat_result) -> Stamp:
    return found.st_size, found.st_mtime_ns, found.st_mode, found.st_ino, found.st_ctime_ns


def _parts(
    folder: Path, target: Path, prefix: str, sizes: Counter[str], share: int
) -> Iterator[tuple[Path, list[str], Path]]:
    """Groups of names in one folder, each with about `share` files in all, and where they go."""
    source, place = folder / prefix, target / prefix
    place.mkdir(parents=True)
    group, weight = list[str](), 0
    for name in os.listdir(source):  # noqa: PTH208 (a `Path` for each would cost more than its copy)
        if (size := sizes[prefix + name]) > share:
            yield from _parts(folder, target, f"{prefix}{name}/", sizes, share)
            continue
        group.append(name)
        weight += size or 1
        if weight >= share or len(group) == _MOST_NAMES:
            yield source, group, place
            group, weight = [], 0
    if group:
        yield source, group, place


def _copy(source: Path, names: list[str], place: Path) -> bool:
    """False if a file could not be read or has gone. Any other failure raises `OSError`."""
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
