"""A stored picture as a model may get it. One that its provider refuses would fail the turn."""

from collections.abc import Sequence

import trio
from attrs import Factory, frozen

from cognix._model.errors import ToolError
from cognix._model.files import File, FileData
from cognix._store import files
from cognix._store.database import Store

MAX_BYTES = 3_750_000
"""5 MB in base64."""
MAX_BYTES_AT_ONCE = 10_000_000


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


async def for_model(store: Store, pictures: Sequence[File], *, sees_images: bool) -> Shown:
    shown = Shown()
    is_too_much = sum(min(it.size, MAX_BYTES) for it in pictures) > MAX_BYTES_AT_ONCE
    room = MAX_BYTES_AT_ONCE // len(pictures) if is_too_much else MAX_BYTES
    for picture in pictures:
        try:
            if not sees_images:
                raise ToolError("Its CLI or its model takes no pictures.")
            if not (stored := files.content(store, picture.id)):
                raise ToolError("The picture was deleted.")
            shown.images.append(
                await trio.to_thread.run_sync(_fitted, stored, room, abandon_on_cancel=True)
            )
        except ToolError as error:
            shown.unseen[picture.id] = str(error)
    return shown


def _fitted(picture: FileData, most_bytes: int) -> FileData:
    from .scaling import scaled

    data = scaled(picture.data, most_bytes)
    return FileData(picture.name, "image/jpeg", data) if data else picture
