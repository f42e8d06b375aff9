"""A stored picture as a model may get it. One that its provider refuses would fail the turn."""

import re
import struct
import zlib
from collections.abc import Iterable

from attrs import Factory, frozen

from cognix._model.errors import ToolError
from cognix._model.files import File, FileData
from cognix._store import files
from cognix._store.database import Store
from cognix.plugin import off_the_loop

MAX_BYTES = 3_750_000
"""5 MB in base64."""
MAX_BYTES_AT_ONCE = 10_000_000
MAX_PIXELS = 8000
_JPEG_SEGMENT = re.compile(rb"\xff+(.)(..)", re.DOTALL)
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


@frozen
class Shown:
    """What a model gets of some pictures."""

    images: list[FileData] = Factory(list)
    unseen: dict[str, str] = Factory(dict)
    """For the id of each other picture: why not, in words for the owner too."""

    @property
    def complaint(self) -> str:
        reasons = " ".join(dict.fromkeys(self.unseen.values()))
        return reasons and f"Not shown to the brain. {reasons}"


async def for_model(store: Store, pictures: Iterable[File], *, sees_images: bool) -> Shown:
    shown = Shown()
    for picture in pictures:
        try:
            if not sees_images:
                raise ToolError("Its CLI or its model takes no pictures.")
            image = await _fitted(store, picture.id)
            if sum(len(it.data) for it in (*shown.images, image)) > MAX_BYTES_AT_ONCE:
                raise ToolError("Together the pictures are too large for one request.")
            shown.images.append(image)
        except ToolError as error:
            shown.unseen[picture.id] = str(error)
    return shown


async def _fitted(store: Store, file_id: str) -> FileData:
    if not (picture := files.content(store, file_id)):
        raise ToolError("The picture was deleted.")
    if len(picture.data) > MAX_BYTES:
        raise ToolError("The picture is over 3.75 MB, the most that models take.")
    try:
        size = await off_the_loop(len(picture.data), _SIZE_OF[picture.media_type], picture.data)
    except (ValueError, struct.error):
        raise ToolError("The picture is damaged.") from None
    if max(size) > MAX_PIXELS:
        raise ToolError("The picture has a side over 8,000 pixels, the most that models take.")
    return picture


def _png(data: bytes) -> tuple[int, ...]:
    at, kind = 8, b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, at)
        end = at + 8 + length
        if struct.unpack_from(">I", data, end) != (zlib.crc32(data[at + 4 : end]),):
            raise ValueError
        at = end + 4
    return struct.unpack_from(">II", data, 16)


def _jpeg(data: bytes) -> tuple[int, ...]:
    at = 2
    while segment := _JPEG_SEGMENT.match(data, at):
        if ord(segment[1]) in _JPEG_FRAMES and data.rfind(b"\xff\xd9") > at:
            return struct.unpack_from(">xHH", data, segment.end())
        at = segment.start(2) + int.from_bytes(segment[2])
    raise ValueError


def _gif(data: bytes) -> tuple[int, ...]:
    if not data.endswith(b"\0;"):
        raise ValueError
    return struct.unpack_from("<HH", data, 6)


def _webp(data: bytes) -> tuple[int, ...]:
    length, kind = struct.unpack_from("<4xI4x4s", data)
    if len(data) < length + 8:
        raise ValueError
    if kind == b"VP8 ":
        return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
    start, bits = (21, 14) if kind == b"VP8L" else (24, 24)
    sides = int.from_bytes(data[start : start + 6], "little")
    return sides % 2**bits + 1, (sides >> bits) % 2**bits + 1


_SIZE_OF = {"image/png": _png, "image/jpeg": _jpeg, "image/gif": _gif, "image/webp": _webp}
