"""The files that wait to go with the owner's next message."""

import stat
from collections.abc import Iterable
from pathlib import Path

from cognix.client import MAX_FILE_BYTES, MAX_FILES, Client

from .._shared.attached import FILE_LIMIT, size_of
from .terminal import CommandError


class Attachments:
    """A file is read when it is attached, and stored only when its message is sent."""

    def __init__(self) -> None:
        self._contents: dict[Path, bytes] = {}
        self._stored: dict[Path, str] = {}

    @property
    def names(self) -> list[str]:
        return [f"{_name(path)} ({size_of(len(data))})" for path, data in self._contents.items()]

    def add(self, paths: Iterable[Path]) -> None:
        """Add all of them, or none."""
        new = dict.fromkeys(path.absolute() for path in paths)
        if len({*self._contents, *new}) > MAX_FILES:
            raise CommandError(f"A message may have {MAX_FILES} files.")
        self._contents |= {path: _read(path) for path in new}
        self._stored = {path: key for path, key in self._stored.items() if path not in new}

    async def store(self, client: Client) -> list[str]:
        """Return their ids. A message that is sent again stores nothing twice."""
        for path, data in self._contents.items():
            if path not in self._stored:
                self._stored[path] = (await client.upload(_name(path), data)).id
        return [self._stored[path] for path in self._contents]

    def clear(self) -> None:
        self._contents, self._stored = {}, {}


def _name(path: Path) -> str:
    return path.name.encode(errors="surrogateescape").decode(errors="replace")


def _read(path: Path) -> bytes:
    try:
        mode = path.stat().st_mode
        if stat.S_ISREG(mode):
            with path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
            if 0 < len(data) <= MAX_FILE_BYTES:
                return data
            why = f"it is over the limit of {FILE_LIMIT}" if data else "it is empty"
        else:
            why = "it is a folder" if stat.S_ISDIR(mode) else "it is not an ordinary file"
    except OSError as error:
        why = str(error.strerror)
    raise CommandError(f"Cannot attach {path}: {why}.")
