"""Listing, saving and deleting the stored files."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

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
            with new_file(term, _destination(file, place)) as saved:
                saved.write(await term.client.download(file.id))
        case "delete", file_id, "" if file_id:
            await term.delete(item("files", file_id))
            term.screen.show("Deleted.")
        case _:
            raise term.usage_error("files")


@contextlib.contextmanager
def new_file(term: Terminal, path: Path) -> Iterator[BinaryIO]:
    """A private file where nothing is yet, not even a link. It stays only if it is whole."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with contextlib.ExitStack() as if_cut_short:
            if_cut_short.callback(path.unlink)
            with os.fdopen(descriptor, "wb") as file:
                yield file
            if_cut_short.pop_all()
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from error
    term.screen.show(f"Saved to {path.absolute()}")


def _destination(file: File, place: str) -> Path:
    """An app or a model chose the file's name, so that can neither leave a folder nor hide."""
    path = typed_path(place)
    if os.path.isdir(path) or place.rstrip("'\"").endswith("/"):  # noqa: PTH112 (never raises)
        return path / (re.sub(r"[/\\]", "_", file.name).lstrip(".-") or file.id)
    return path
