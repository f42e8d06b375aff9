"""The one way for a file to get into the store."""

import json
import mimetypes
import re
from typing import Any

import trio
from attrs import frozen

from cognix._model.errors import RequestError, ToolError
from cognix._model.files import MAX_FILE_BYTES, File, FileData
from cognix._model.json_values import storable
from cognix._store import files
from cognix._store.database import Store, new_id
from cognix.plugin import off_the_loop, redact, visible

from . import pdf

MAX_TOTAL_BYTES = 2**30
_NAME_CHARACTERS = 120
_IMAGES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
"""Those that models take, by how they begin. A name or a header can say anything."""
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,60}/[\w.+-]{1,100}", re.ASCII)
_BINARY = "application/octet-stream"


@frozen
class Shelf:
    """The `Files` that plugins get, which can also add and delete one."""

    _store: Store

    def get(self, file_id: str) -> File | None:
        return files.get(self._store, file_id)

    def text(self, file_id: str) -> str | None:
        return files.text(self._store, file_id)

    def content(self, file_id: str) -> FileData | None:
        return files.content(self._store, file_id)

    def all(self) -> list[File]:
        return files.every(self._store)

    def delete(self, file_id: str) -> bool:
        with self._store.transaction() as tx:
            return files.remove(tx, file_id)

    async def add(self, given: FileData, source: str) -> File:
        """Raises `RequestError` if it is empty or past a limit."""
        name = _plain_name(given.name)
        self._check(name, len(given.data))
        data, text, fields = await _read(given.data)
        declared = given.media_type.partition(";")[0].strip().lower()
        if not _MEDIA_TYPE.fullmatch(declared) or declared == _BINARY:
            declared = mimetypes.guess_type(name)[0] or (_BINARY if text is None else "text/plain")
        fields.setdefault("media_type", _BINARY if declared in _IMAGES else declared)
        if text is None and fields["media_type"].startswith("text/"):
            fields["note"] = "It cannot be read as text. Convert it to UTF-8, with no NUL bytes."
        await self._store.writable()
        self._check(name, len(data))
        with self._store.transaction() as tx:
            file = File(
                id=new_id("file"),
                name=name,
                size=len(data),
                source=source,
                created_at=tx.now,
                **fields,
            )
            files.add(tx, file, text, data)
        return file

    def _check(self, name: str, size: int) -> None:
        if not size:
            raise RequestError("invalid", f"{name} is empty.")
        if size > MAX_FILE_BYTES:
            raise RequestError("too_large", f"{name} is over the limit of 20 MiB for a file.")
        if files.total_size(self._store) + size > MAX_TOTAL_BYTES:
            raise RequestError(
                "too_large", "The stored files would pass their limit of 1 GiB. Delete some first."
            )


def _plain_name(name: str) -> str:
    """No folder, nothing invisible and no secret. A long one keeps its ending."""
    name = visible(storable(redact(re.split(r"[/\\]", name)[-1], doubtful=False))).replace(
        "\n", " "
    )
    if len(name) > _NAME_CHARACTERS:
        name = f"{name[: _NAME_CHARACTERS - 20]}…{name[-19:]}"
    return name.strip().lstrip(".") or "file"


async def _read(data: bytes) -> tuple[bytes, str | None, dict[str, Any]]:
    """The bytes to keep, the text that a brain may read, and what that says of the file."""
    for media_type, start in _IMAGES.items():
        if start.match(data):
            return data, None, {"kind": "image", "media_type": media_type}
    if not data.startswith(b"%PDF-"):
        return await off_the_loop(len(data), _read_text, data)
    fields = {"kind": "pdf", "media_type": "application/pdf"}
    try:
        pages = await pdf.pages_of(data)
    except ToolError as error:
        return data, None, fields | {"note": str(error)}
    if not any(map(str.strip, pages)):
        return data, None, fields | {"note": "It has only pictures of its pages, and no text."}
    text = "\n\n".join(f"[page {number}]\n{it}" for number, it in enumerate(pages, start=1))
    return data, await trio.to_thread.run_sync(redact, text), fields


def _read_text(data: bytes) -> tuple[bytes, str | None, dict[str, Any]]:
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "replace")
    if "\0" in text or text.count("\ufffd") * 10 > len(text):
        return data, None, {"kind": "other"}
    notes = ["It is not UTF-8, so some characters read as \ufffd."] * ("\ufffd" in text)
    shown = redact(text)
    if shown != text and (kept := redact(text, doubtful=False)) != text:
        data = kept.encode(encoding)
        notes.append("A key or a token in it was removed.")
    return data, re.sub("\r\n?", "\n", shown), {"kind": "text", "note": " ".join(notes)}
