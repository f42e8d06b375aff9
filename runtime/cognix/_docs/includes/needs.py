"""Which files a page depends on, remembered so that a scan need not read it again."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from ..text import MAX_FILE_BYTES, Unusable, read_bytes, stamp_of
from .expansion import expand
from .syntax import SIGNS


@attrs.frozen
class Needs:
    watched: Sequence[Path]
    partials: frozenset[Path]
    unfollowed: Sequence[tuple[str, str]]
    stamp: str
    """Differs once a watched file has changed."""


class NeedsCache:
    """For the pages of one entry. A page with no includes, as most are, costs one number."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._known: dict[int, Needs | None] = {}
        self._asked: dict[int, Needs | None] = {}

    def of(self, file: str, stamp: str) -> Needs | None:
        key = hash((file, stamp))
        needs = self._known.get(key)
        if key not in self._known or (needs and needs.stamp != _stamp(needs.watched)):
            needs = self._read(Path(file))
        self._asked[key] = needs
        return needs

    def forget_the_rest(self) -> None:
        """Keep only the pages that were asked for since the last call."""
        self._known, self._asked = self._asked, {}

    def _read(self, file: Path) -> Needs | None:
        try:
            data = read_bytes(file, MAX_FILE_BYTES).replace(b"\0", b"")  # for UTF-16
            if not any(sign in data for sign in SIGNS):
                return None
            found = expand(file, self._folders)
        except Unusable:
            return None  # It is reported when it is indexed.
        if not found.watched and not found.unfollowed:
            return None
        watched = sorted(found.watched)
        return Needs(watched, frozenset(found.partials), found.unfollowed, _stamp(watched))


def _stamp(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        try:
            digest.update(stamp_of(file.stat()).encode())
        except OSError:
            digest.update(b"-")
    return digest.hexdigest()[:16]
