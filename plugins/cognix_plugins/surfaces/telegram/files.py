"""Photos and documents, in and out."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from cognix.client import MAX_FILE_BYTES, ApiError, File
from cognix.plugin import JsonObject

from .._shared.api import item
from .api import TelegramError
from .connection import Connection

_PHOTO_BYTES = 10_000_000
_CAPTION_CHARACTERS = 500  # of two units at most, and a caption may have 1,024
_TOO_LARGE = "{} is over 20 MB, the most that Telegram lets a bot fetch."


class FileError(Exception):
    """A file cannot go with its message. The text says why, for the owner."""


def file_in(message: JsonObject) -> JsonObject | None:
    """Its document, or the largest size of its photo. An animation poses as a document too."""
    if sizes := message.get("photo"):
        largest = max(sizes, key=lambda size: size.get("width", 0))
        return {**largest, "file_name": f"photo-{message.get('message_id')}.jpg"}
    return None if message.get("animation") else message.get("document")


async def store(conn: Connection, messages: Sequence[JsonObject]) -> list[File]:
    """Store the files of these messages: all of them, or none."""
    stored: list[File] = []
    try:
        for file in filter(None, map(file_in, messages)):
            stored.append(await _store(conn, file))
    except (FileError, ApiError):
        await discard(conn, stored)
        raise
    return stored


async def discard(conn: Connection, files: Sequence[File]) -> None:
    for file in files:
        with suppress(ApiError):
            await conn.delete(item("files", file.id))


async def _store(conn: Connection, file: JsonObject) -> File:
    name = file.get("file_name") or "document"
    if file.get("file_size", 0) > MAX_FILE_BYTES:
        raise FileError(_TOO_LARGE.format(name))
    await conn.chat.show_typing()
    try:
        data = await conn.bot.download(file["file_id"])
    except TelegramError as error:
        if "too big" in error.detail:
            raise FileError(_TOO_LARGE.format(name)) from None
        raise FileError(f"{name} could not be fetched. Send it again. {error}") from None
    return await conn.client.upload(name, data)


async def send(conn: Connection, file: File, *, silent: bool) -> None:
    """A picture goes as a photo, unless Telegram refuses its size or its shape."""
    try:
        data = await conn.client.download(file.id)
    except ApiError as error:
        return conn.say(f"{file.name} was not sent. {error}")
    is_photo = file.kind == "image" and file.size <= _PHOTO_BYTES
    for kind in ("photo", "document") if is_photo else ("document",):
        attempt = partial(conn.chat.send_file, kind, file.name, data, silent=silent)
        if await conn.chat.retry(partial(attempt, caption=file.note[:_CAPTION_CHARACTERS])):
            return None
    return conn.say(f"Telegram rejected {file.name}. Save it with `cognix files save {file.id}`.")
