"""Gives a copy a repository of its own where the folder does not hold one. All of it blocks.

Git would otherwise find the owner's, or one that Cognix's home happens to lie in, and would not
ignore the same files.
"""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from attrs import frozen

from cognix.plugin._private_files import ignored_in

_SHARED = ("config", "info", "packed-refs", "refs", "reftable", "shallow")
_OF_ONE_TREE = ("HEAD", "index", "sharedindex.*")
_CACHES = "__pycache__/\nnode_modules/\n"
"""Ignored in a folder that has no repository, and so seldom a `.gitignore`."""


@frozen
class Repository:
    top: Path
    own: Path
    common: Path
    """It differs from `own` in a linked work tree."""

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        upwards = folder, *folder.parents
        if not (top := next((it for it in upwards if (it / ".git").exists()), None)):
            return None
        own = _named_in(top / ".git") or (top / ".git").resolve()
        common = _named_in(own / "commondir") or own
        return cls(top, own, common) if (common / "objects").is_dir() else None

    def outside(self, folder: Path) -> list[Path]:
        """The parts of it that a copy of the folder lacks."""
        return [it for it in {self.own, self.common} if not it.is_relative_to(folder)]


def mirrored(path: Path, mirror: Path) -> Path:
    return mirror.joinpath(*path.parts[1:])


def provide(folder: Path, mirror: Path, env: Mapping[str, str]) -> None:
    """The copy is at the folder's whole path within `mirror`."""
    found = Repository.around(folder)
    if not found or (found.top != folder and ignored_in(folder.parent, env, [folder.name])):
        _begin(mirror / ".git", {"HEAD": "ref: refs/heads/main\n", "info/exclude": _CACHES})
    elif found.own != folder / ".git":
        _stand_in(found, mirror)
        for above in (it for it in folder.parents if it.is_relative_to(found.top)):
            _link_neighbours(above, mirrored(above, mirror))


def _stand_in(found: Repository, mirror: Path) -> None:
    """It borrows the owner's objects, and writes nothing of theirs."""
    (ours := mirrored(found.top, mirror) / ".git").unlink(missing_ok=True)
    _begin(ours, {"objects/info/alternates": f"{found.common / 'objects'}\n"})
    for source, globs in (found.common, _SHARED), (found.own, _OF_ONE_TREE):
        for part in (it for glob in globs for it in source.glob(glob)):
            if part.is_dir():
                shutil.copytree(part, ours / part.name, symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy2(part, ours / part.name)
    with (ours / "config").open("a", encoding="utf-8") as config:
        config.write("\n[core]\n\tbare = false\n\tworktree = ..\n")


def _named_in(file: Path) -> Path | None:
    if not file.is_file():
        return None
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()).resolve()


def _begin(place: Path, files: Mapping[str, str]) -> None:
    for name in "objects", "refs":
        (place / name).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_bytes(os.fsencode(text))


def _link_neighbours(theirs: Path, ours: Path) -> None:
    """So that `..` finds the rest of the project. Git follows no link to a `.gitignore`."""
    for it in theirs.iterdir():
        if it.name == ".gitignore" and it.is_file() and not it.is_symlink():
            shutil.copyfile(it, ours / it.name)
        elif not os.path.lexists(ours / it.name):
            (ours / it.name).symlink_to(it)
