"""Find the doc files under the configured roots, by looking at names and stats alone."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import attrs

from .text import Unusable, read_text, unreadable

SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".rest", ".txt")
LLMS_FILES = ("llms.txt", "llms-full.txt")

_LINK = re.compile(r"\]\((?:<([^<>\n]{1,500})>|([^()\s]{1,500}))")
_ORIGIN = re.compile(r"^(?:https?:)?//[^/]*")


@attrs.frozen
class Root:
    """A folder, one doc file, or an llms.txt file together with the local pages it links to."""

    path: Path
    prefix: str = ""
    """Put before the path of each page."""
    weight: float = 1.0
    """Multiplies the scores of its pages."""


@attrs.frozen
class Source:
    """A file to index."""

    file: Path
    weight: float
    stamp: str
    """Differs once the file has changed."""


@attrs.define
class Scan:
    sources: dict[str, Source] = attrs.Factory(dict)
    """By page path."""
    skipped: list[str] = attrs.Factory(list)

    def skip(self, name: str | Path, reason: str) -> None:
        self.skipped.append(f"{_printable(str(name))}: {reason}")


def scan(roots: Sequence[Root]) -> Scan:
    found = Scan()
    for root in roots:
        try:
            _scan_root(root, found)
        except FileNotFoundError:
            found.skip(root.path, "not found")
        except OSError as error:
            found.skip(root.path, unreadable(error))
    return found


def _scan_root(root: Root, found: Scan) -> None:
    real = _real(root.path)
    status = real.stat()
    if stat.S_ISDIR(status.st_mode):
        folder, files = real, _walk(real, found)
    elif root.path.name in LLMS_FILES and stat.S_ISREG(status.st_mode):
        folder = real.parent
        files = iter([real, *_linked_pages(real, _stamp(status))])
    else:
        folder, files = real.parent, iter([real])

    for file in files:
        path = _printable(root.prefix + file.relative_to(folder).as_posix())
        try:
            source = _source(file, folder, root.weight)
        except Unusable as reason:
            found.skip(path, str(reason))
            continue
        if found.sources.setdefault(path, source).file != file:
            found.skip(file, f"an earlier docs folder already has {path}")


def _source(file: Path, folder: Path, weight: float) -> Source:
    if not _real(file).is_relative_to(folder):
        raise Unusable("links to outside the docs folder")
    try:
        status = file.stat()
    except OSError as error:
        raise Unusable(unreadable(error)) from error
    if not stat.S_ISREG(status.st_mode):
        raise Unusable("not a regular file")
    return Source(file, weight, f"{_stamp(status)} {weight}")


def _walk(folder: Path, found: Scan) -> Iterator[Path]:
    """Yield doc files. A linked folder is never entered: inside the root, it is walked anyway."""

    def report(error: OSError) -> None:
        found.skip(error.filename, unreadable(error))

    for parent, folders, names in os.walk(folder, onerror=report):
        folders[:] = sorted(name for name in folders if not _is_ignored(name))
        for child in (Path(parent, name) for name in folders):
            if child.is_symlink() and not _real(child).is_relative_to(folder):
                found.skip(child, "links to outside the docs folder")
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and not _is_ignored(name):
                yield Path(parent, name)


def _linked_pages(llms: Path, stamp: str) -> Iterator[Path]:
    for candidates in _links(llms, stamp):
        files = (llms.parent / candidate for candidate in candidates)
        # Unlike Path.is_file, this is also false for a name that is too long.
        if file := next(filter(os.path.isfile, files), None):
            yield file


@lru_cache(maxsize=8)
def _links(llms: Path, stamp: str) -> list[list[str]]:
    """For each link, the relative paths that it may mean. `stamp` only keys the cache."""
    try:
        text = read_text(llms)
    except Unusable:
        return []  # It is reported when it is indexed.
    targets = dict.fromkeys(re.split("[#?]", a or b)[0] for a, b in _LINK.findall(text))
    return [list(_candidates(target)) for target in targets]


def _candidates(target: str) -> Iterator[str]:
    path = PurePosixPath(unquote(_ORIGIN.sub("", target)))
    if any(map(_is_ignored, path.parts)):
        return
    # The folder may be a copy of any part of a site, so an address can match by its tail.
    for start in range(1, len(path.parts)) if path.is_absolute() else [0]:
        tail = "/".join(path.parts[start:])
        if tail.lower().endswith(SUFFIXES):
            yield tail
        elif tail:
            yield from (tail + ending for ending in (".md", ".mdx", "/index.md"))


def _is_ignored(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop.


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _printable(name: str) -> str:
    """Escape the bytes and control characters that a file name may hold and text may not."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
