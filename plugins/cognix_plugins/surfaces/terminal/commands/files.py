"""Listing, saving and deleting the stored files."""

import os
import re
from pathlib import Path

from cognix.client import File, as_record

from ..._shared.api import item
from ..._shared.attached import described
from ..terminal import CommandError, Terminal
from ..words import split_word, typed_path


async def files(term: Terminal, words: str) -> None:
    verb, rest = split_word(words)
    match verb, *split_word(rest):
        case "", _, _:
            term.screen.table(
                ((it.id, term.time(it.created_at), described(it)) for it in await term.files()),
                empty="No files are stored.",
            )
        case "save", file_id, place if file_id:
            file = as_record(File, await term.get(item("files", file_id)))
            save_new(term, _destination(file, place), await term.client.download(file.id))
        case "delete", file_id, "" if file_id:
            await term.delete(item("files", file_id))
            term.screen.show("Deleted.")
        case _:
            raise term.usage_error("files")


def save_new(term: Terminal, path: Path, data: bytes) -> None:
    """Write a private file where nothing is yet, not even a link."""
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from error
    term.screen.show(f"Saved to {path.absolute()}")


def _destination(file: File, place: str) -> Path:
    """An app or a model chose the file's name, so that can neither leave a folder nor hide."""
    path = typed_path(place)
    if os.path.isdir(path) or place.rstrip("'\"").endswith("/"):  # noqa: PTH112 (never raises)
        return path / (re.sub(r"[/\\]", "_", file.name).lstrip(".-") or file.id)
    return path
