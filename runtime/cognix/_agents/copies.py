"""An agent's copy of a project, and how it differs from the owner's folder. All of it blocks."""

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePath

from attrs import Factory, define

from cognix._home.folders import write_private
from cognix._mail.gate import FileChange
from cognix._model.convert import records
from cognix._model.json_values import storable
from cognix.plugin._private_files import ignored_in, listed_in

from . import repositories, trees
from .relocating import relocate
from .trees import Stamp
from .versions import NO_FILE, Versions, missing_folders, version_of

_MOST_LINKS = 40
_SHARED = 3
"""How much of a `Stamp` a file and its copy have in common."""


@define
class _Notes:
    edited: dict[str, str | None] = Factory(dict)
    """The files that the agent was let write, each with its version before the first time."""
    seen: dict[str, str | None] = Factory(dict)
    """The versions that were on a card which the owner allowed."""
    commands: int = 0
    seen_at: str | None = None
    """Where its whole paths lead, if that has been changed."""
    relocated: dict[str, list[int]] = Factory(dict)
    """The stamps of the files in which it was."""


@define(slots=False)
class Copy:
    """Files are named by their path from the project. The agent cannot reach the notes on them."""

    folder: Path
    """The owner's."""
    _place: Path
    _versions: Versions

    @cached_property
    def root(self) -> Path:
        return repositories.mirrored(self.folder, self._place.resolve() / "files")

    @cached_property
    def notes(self) -> _Notes:
        return records.structure(json.loads((self._place / "notes.json").read_bytes()), _Notes)

    @cached_property
    def _original(self) -> dict[str, list[int]]:
        """The stamps of the owner's files as the copy was made."""
        found: dict[str, list[int]] = json.loads((self._place / "original.json").read_bytes())
        return found

    def make(self, env: Mapping[str, str]) -> None:
        self.remove()
        write_private(self._place / "original.json", json.dumps(trees.copy(self.folder, self.root)))
        repositories.provide(self.folder, self._place.resolve() / "files", env)
        self.notes = _Notes()
        self._save()

    def settle_at(self, seen_at: Path) -> None:
        """Make its whole paths fit an agent that sees it there."""
        if (old := Path(self.notes.seen_at or self.folder)) != seen_at:
            for name in relocate(self.root, self._original, old, seen_at):
                self.notes.relocated[name] = list(trees.stamp(self.root / name) or ())
            self.notes.seen_at = str(seen_at)
            self._save()

    def remove(self) -> None:
        trees.remove(self._place)

    def follow(self, path: str, seen_at: Path) -> Path:
        """Where a path leads for an agent that sees the copy at `seen_at`, as it would name it."""
        here, links = Path("/"), 0
        waiting = list(reversed((seen_at / path).parts[1:]))
        while waiting:
            part = waiting.pop()
            here = here.parent if part == ".." else here / part
            inside = here.is_relative_to(seen_at)
            if (link := self.root / here.relative_to(seen_at) if inside else here).is_symlink():
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(f"{path} leads through too many links.")
                waiting += reversed((here.parent / link.readlink()).parts[1:])
                here = Path("/")
        return here

    def before_write(self, names: Iterable[str]) -> None:
        for name in {*names} - self.notes.edited.keys():
            self.notes.edited[name] = version_of(self.root / name)
        self._save()

    def before_command(self, shown: Sequence[FileChange]) -> None:
        self.notes.seen |= {self._name(it): it.new for it in shown}
        self.notes.commands += 1
        self._save()

    def unseen(self, env: Mapping[str, str]) -> list[FileChange]:
        """To take back an edit that the owner has seen is an edit too."""
        seen, changes = self.notes.seen, self.changes(env)
        for name in sorted(seen.keys() - map(self._name, changes)):
            if (now := self._kept(name)) != seen[name]:
                changes.append(FileChange(path=str(self.folder / name), old=seen[name], new=now))
        return [it for it in changes if seen.get(self._name(it), NO_FILE) != it.new]

    def written(self, changes: Sequence[FileChange]) -> list[FileChange]:
        """Those that the agent wrote itself, and not by a command."""
        return [it for it in changes if self._name(it) in self.notes.edited]

    def changes(self, env: Mapping[str, str]) -> list[FileChange]:
        """Until a command has run, only the files that the agent wrote are looked at."""
        edited = self.notes.edited
        moved = self._moved(env) if self.notes.commands else set()
        found = []
        for name in sorted(it for it in moved | edited.keys() if ".git" not in PurePath(it).parts):
            ours, theirs = self.root / name, self.folder / name
            new = self._kept(name)
            if name not in moved and new == edited[name]:
                continue
            old = self._versions.keep(theirs)
            if old == new or (old == NO_FILE and not new):
                continue
            change = FileChange(
                path=str(theirs),
                old=None if old == NO_FILE else old,
                new=new,
                folders=missing_folders(theirs if new else ours),
                obstacle=self._obstacle(name, old),
            )
            found.append(change)
        return found

    def _kept(self, name: str) -> str | None:
        return None if (kept := self._versions.keep(self.root / name)) == NO_FILE else kept

    def _obstacle(self, name: str, theirs: str | None) -> str | None:
        if storable(name) != name:
            return "Its name is not Unicode."
        if theirs == NO_FILE:
            return "A folder or a link is in its way."
        if name in self.notes.edited and theirs == self.notes.edited[name] is not None:
            return None
        is_as_copied = _same(trees.stamp(self.folder / name), self._original.get(name))
        return None if is_as_copied else "You have changed it since the copy was made."

    def _moved(self, env: Mapping[str, str]) -> set[str]:
        """What is no longer as it was copied, less what commands did to files that Git ignores."""
        now, before = trees.stamps(self.root), self._original | self.notes.relocated
        moved = {name for name, it in now.items() if not _same(it, before.get(name), _SHARED)}
        gone = before.keys() - now.keys()
        edited = self.notes.edited.keys()
        if by_commands := gone - edited:  # or half of an upgrade of `node_modules` would be applied
            gone -= ignored_in(self.root, env, by_commands)
        return self._listed(moved, self.root, edited, env) | self._listed(
            gone, self.folder, edited, env
        )

    @staticmethod
    def _listed(
        names: set[str], folder: Path, edited: Collection[str], env: Mapping[str, str]
    ) -> set[str]:
        others = names.difference(edited)
        if not others:
            return names
        try:
            return names - others.difference(listed_in(folder, env))
        except OSError:  # with no word from Git, nothing is left out
            return names

    def _name(self, change: FileChange) -> str:
        return os.path.relpath(change.path, self.folder)

    def _save(self) -> None:
        write_private(self._place / "notes.json", json.dumps(records.unstructure(self.notes)))


def _same(stamp: Stamp | None, saved: Sequence[int] | None, fields: int | None = None) -> bool:
    return list(stamp or ())[:fields] == list(saved or ())[:fields]
