"""What a coding agent takes from its project, although no configuration of theirs is loaded."""

import glob
from collections.abc import Iterable
from pathlib import Path

from cognix.plugin import BrainError, decode_text

_MAX_BYTES = 256 * 1024


def lineage(folder: Path) -> list[Path]:
    """The folders from the top of its repository down to `folder`; with none, from the root."""
    upwards = [folder, *folder.parents]
    top = next((at for at, it in enumerate(upwards) if (it / ".git").exists()), len(upwards))
    return upwards[top::-1]


def matching(pattern: str, base: Path, home: Path) -> list[Path]:
    """The files and folders that a path or a glob names. It may start with `~`."""
    if pattern == "~" or pattern.startswith("~/"):
        base, pattern = home, f".{pattern[1:]}"
    if not glob.has_magic(pattern := pattern.removesuffix("/**").removesuffix("/.")):
        return [base / pattern]
    found = glob.glob(pattern, root_dir=base, recursive=True, include_hidden=True)  # noqa: PTH207
    return [base / path for path in sorted(found)]


def instruction_files(folders: Iterable[Path], *names: str) -> list[Path]:
    """In each folder, the first of `names` that is there."""
    found = (next(filter(is_prose, (it / name for name in names)), None) for it in folders)
    return [path for path in found if path]


def instructions(files: Iterable[Path]) -> str:
    return "".join(f"# Instructions from {path}\n\n{read(path)}\n\n" for path in files)


def is_prose(path: Path) -> bool:
    """We read outside the sandbox, so a link must not lead us to a token that it hides."""
    return path.is_file() and path.resolve().suffix.lower() == ".md"


def is_text(path: Path) -> bool:
    """Whether it is a file that `read` can give."""
    try:
        return path.is_file() and bool(read(path))
    except (BrainError, OSError):
        return False


def read(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES // 1024} KiB")
        return decode_text(path.read_bytes())
    except (OSError, ValueError) as error:
        raise BrainError(f"The instructions in {path} cannot be read: {error}") from None
