"""The instructions that a coding agent gets although its owner's configuration is not loaded."""

from collections.abc import Iterable
from pathlib import Path

from cognix.plugin import BrainError, decode_text

_MAX_BYTES = 256 * 1024


def lineage(folder: Path) -> list[Path]:
    """The folders from the top of its repository down to `folder`; with none, from the root."""
    upwards = [folder, *folder.parents]
    top = next((at for at, it in enumerate(upwards) if (it / ".git").exists()), len(upwards))
    return upwards[top::-1]


def instruction_files(folders: Iterable[Path], *names: str) -> list[Path]:
    """In each folder, the first of `names` that is there."""
    found = (next(filter(_is_prose, (it / name for name in names)), None) for it in folders)
    return [path for path in found if path]


def instructions(files: Iterable[Path]) -> str:
    return "".join(f"# Instructions from {path}\n\n{_read(path)}\n\n" for path in files)


def _is_prose(path: Path) -> bool:
    """We read outside the sandbox, so a link must not lead us to a token that it hides."""
    return path.is_file() and path.resolve().suffix.lower() == ".md"


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES // 1024} KiB")
        return decode_text(path.read_bytes())
    except (OSError, ValueError) as error:
        raise BrainError(f"The instructions in {path} cannot be read: {error}") from None
