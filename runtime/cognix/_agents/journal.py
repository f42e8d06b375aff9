"""What a run has written to the owner's own files, noted before each write. All of it blocks."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from attrs import Factory, define

from cognix._home.folders import write_private
from cognix._mail.gate import FileChange
from cognix._model.convert import records
from cognix._model.json_values import storable
from cognix._store.database import new_id

from .versions import NO_FILE, Versions, missing_folders

_CUT_OFF = "Cognix stopped while the agent wrote it, and cannot tell who changed it last."


@define
class _Entry:
    """A file's edits for as long as nobody else changed it."""

    path: str
    old: str | None
    new: str | None
    folders: int
    writing: list[str] = Factory(list)
    """The requests that were allowed to write it, and have not ended."""


@define
class _Notes:
    action: str = Factory(lambda: new_id("a"))
    entries: list[_Entry] = Factory(list)
    commands: int = 0


@define
class Journal:
    """It is on disk, so that a run which a crash cut short can be undone too."""

    _file: Path
    _versions: Versions
    notes: _Notes

    @classmethod
    def of(cls, agent_folder: Path, versions: Versions) -> Self:
        file = agent_folder / "journal.json"
        return cls(
            file,
            versions,
            records.structure(json.loads(file.read_bytes()), _Notes) if file.exists() else _Notes(),
        )

    def before_write(self, request: str, paths: Iterable[Path]) -> None:
        for path in {it for named in paths for it in _reached_by(named)}:
            if (now := self._versions.keep(path)) == NO_FILE:
                continue
            entries = self.notes.entries
            last = next((it for it in reversed(entries) if it.path == str(path)), None)
            if not last or not (last.writing or last.new == now):
                entries.append(last := _Entry(str(path), now, now, missing_folders(path)))
            last.writing.append(request)
        self._save()

    def after_write(self, request: str | None = None) -> None:
        """With no `request`, for every write: the agent's process has ended."""
        for entry in self.notes.entries:
            if request in entry.writing or (entry.writing and not request):
                entry.new = self._versions.keep(Path(entry.path))
                entry.writing = [it for it in entry.writing if request not in (it, None)]
        self._save()

    def before_command(self) -> None:
        self.notes.commands += 1
        self._save()

    def changes(self) -> list[FileChange]:
        found = []
        for entry in self.notes.entries:
            path, old = Path(entry.path), entry.old
            new = self._versions.keep(path) if entry.writing else entry.new
            obstacle = _CUT_OFF if entry.writing else None
            if storable(entry.path) != entry.path:
                obstacle = "Its name is not Unicode."
            if new not in (old, NO_FILE):
                folders = entry.folders if new else 0
                found.append(
                    FileChange(path=str(path), old=old, new=new, folders=folders, obstacle=obstacle)
                )
        return found

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)

    def _save(self) -> None:
        if self.notes.entries:
            write_private(self._file, json.dumps(records.unstructure(self.notes)))


def _reached_by(path: Path) -> set[Path]:
    """A write goes through a link, and a deletion or a move takes the link itself."""
    spellings = path, Path(os.path.normpath(path))
    return {
        reached
        for it in spellings
        for reached in (Path(os.path.realpath(it)), Path(os.path.realpath(it.parent), it.name))
    }
