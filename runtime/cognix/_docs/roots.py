"""Find the doc files under the configured roots. Only a file that has changed is opened."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import attrs

from .copies import Copy
from .includes import Needs, NeedsCache
from .text import Unusable, printable, read_text, real_path, stamp_of, unreadable

HTML_SUFFIXES = (".html", ".htm")
WRITTEN_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".rest", ".txt")
SUFFIXES = (*WRITTEN_SUFFIXES, *HTML_SUFFIXES, ".pdf")
LLMS_FILES = ("llms.txt", "llms-full.txt")

_PARSERS = 2
"""Part of every stamp. Raise it when a file would be read differently."""

_LINK = re.compile(r"\]\((?:<([^<>\n]{1,500})>|([^()\s]{1,500}))")
_ORIGIN = re.compile(r"^(?:https?:)?//[^/]*")
_OUTSIDE = "links to outside the docs folder"
_SIGNS_OF_A_BUILD = {"404.html", "sitemap.xml", "searchindex.js"}
_BUILD_EXTRAS = re.compile(
    r"_(?:sources|static|modules|downloads)|(?:404|search|print|genindex.*|py-modindex)\.html"
    r"|robots\.txt|llms(?:-full)?\.txt"
)


@attrs.frozen
class Root:
    """A folder, one doc file, or an llms.txt file together with the local pages it links to."""

    path: Path
    prefix: str = ""
    """Put before the path of each page."""
    weight: float = 1.0
    """Multiplies the scores of its pages."""
    others: tuple[Path, ...] = ()
    """The host's other entries, from which its pages may include files too."""
    is_copy: bool = False
    """Whether `path` is the folder of a `Copy`."""
    withheld: tuple[str, ...] = ()
    """Files to leave out, by their paths in the folder."""


@attrs.frozen
class Source:
    """A file to index."""

    file: Path
    weight: float
    stamp: str
    """Differs once the file has changed, or one that it includes."""
    folders: tuple[Path, ...] = ()
    """Where it may include files from. Its own docs folder is the first."""
    is_copy: bool = False


@attrs.define
class Scan:
    sources: dict[str, Source] = attrs.Factory(dict)
    """By page path."""
    skipped: list[str] = attrs.Factory(list)
    needs: dict[str, Needs] = attrs.Factory(dict)
    """By the path of each page that has includes."""

    def skip(self, name: str | Path, reason: str) -> None:
        self.skipped.append(f"{printable(str(name))}: {reason}")

    def add(self, path: str, source: Source) -> None:
        if self.sources.setdefault(path, source).file != source.file:
            self.skip(source.file, f"an earlier docs folder already has {path}")


def scan(roots: Sequence[Root]) -> Scan:
    found = Scan()
    for root in roots:
        try:
            (_scan_copy if root.is_copy else _scan_files)(root, found)
        except FileNotFoundError:
            found.skip(root.path, "not found")
        except OSError as error:
            found.skip(root.path, unreadable(error))
    return found


def _scan_copy(root: Root, found: Scan) -> None:
    for name, file in Copy(root.path).files().items():
        source = Source(file, root.weight, f"{file.name} {root.weight} {_PARSERS}", is_copy=True)
        found.add(printable(root.prefix + name), source)


def _scan_files(root: Root, found: Scan) -> None:
    folder, names = _listing(root.path, found)
    folders = (folder, *map(real_path, root.others))
    cache, above = _cache(root.path, folders), str(folder).rstrip("/")
    sources, partials = [], set[Path]()
    for name in (it for it in names if it not in root.withheld):
        path, location = printable(root.prefix + name), f"{above}/{name}"
        try:
            stamp = _stamp(location, folder)
        except Unusable as reason:
            found.skip(path, str(reason))
            continue
        is_written = not name.lower().endswith((*HTML_SUFFIXES, ".pdf"))
        if is_written and (needs := cache.of(location, stamp)):
            found.needs[path], stamp = needs, f"{stamp} {needs.stamp}"
            partials |= needs.partials
        source = Source(Path(location), root.weight, f"{stamp} {root.weight} {_PARSERS}", folders)
        sources.append((path, source))
    cache.forget_the_rest()
    for path, source in sources:
        if not (partials and source.file in partials):
            found.add(path, source)


@lru_cache(maxsize=64)
def _cache(root: Path, folders: tuple[Path, ...]) -> NeedsCache:
    return NeedsCache(folders)


def _listing(entry: Path, found: Scan) -> tuple[Path, list[str]]:
    """An entry's folder, and the paths in it of the entry's files."""
    real = real_path(entry)
    status = real.stat()
    if stat.S_ISDIR(status.st_mode):
        return real, _walk(real, found)
    names = [real.name]
    if entry.name in LLMS_FILES and stat.S_ISREG(status.st_mode):
        for page in _linked_pages(real, stamp_of(status)):
            name = page.relative_to(real.parent).as_posix()
            if real_path(page).is_relative_to(real.parent):
                names.append(name)
            else:
                found.skip(name, _OUTSIDE)
    return real.parent, names


def _stamp(file: str, folder: Path) -> str:
    try:
        status = os.lstat(file)
        if stat.S_ISLNK(status.st_mode):
            if not real_path(file).is_relative_to(folder):
                raise Unusable(_OUTSIDE)
            status = Path(file).stat()
    except OSError as error:
        raise Unusable(unreadable(error)) from error
    if not stat.S_ISREG(status.st_mode):
        raise Unusable("not a regular file")
    return stamp_of(status)


def _walk(folder: Path, found: Scan) -> list[str]:
    """A linked folder is never entered: inside the root, it is walked anyway."""

    def report(error: OSError) -> None:
        found.skip(error.filename, unreadable(error))

    pages, builds = [], list[str]()
    for parent, folders, names in os.walk(folder, onerror=report):
        within = f"{parent}/"[len(str(folder)) :].lstrip("/")
        if "index.html" in names and _SIGNS_OF_A_BUILD.intersection(names):
            builds.append(within)
            folders[:] = [name for name in folders if not _BUILD_EXTRAS.fullmatch(name)]
            names = [name for name in names if not _BUILD_EXTRAS.fullmatch(name)]
        folders[:] = sorted(name for name in folders if not _is_ignored(name))
        for child in (Path(parent, name) for name in folders):
            if child.is_symlink() and not real_path(child).is_relative_to(folder):
                found.skip(child, _OUTSIDE)
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and not _is_ignored(name):
                pages.append(within + name)
    for build in builds:
        rest = [page for page in pages if not page.startswith(build)]
        built = sum(page.startswith(build) and page.endswith(HTML_SUFFIXES) for page in pages)
        # A build has pages that no source has, such as lists of tags.
        if 2 * sum(page.endswith(WRITTEN_SUFFIXES) for page in rest) >= built > 0:
            found.skip(folder / build, "a site built from the pages beside it")
            pages = rest
    return pages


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
    targets = dict.fromkeys(re.split("[#?]", link)[0] for link in markdown_links(text))
    return [list(_candidates(target)) for target in targets]


def markdown_links(text: str) -> list[str]:
    return [bracketed or bare for bracketed, bare in _LINK.findall(text)]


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
