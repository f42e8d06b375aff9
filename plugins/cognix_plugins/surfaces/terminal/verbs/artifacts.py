"""/artifacts: the files that Cognix publishes."""

from pathlib import Path

from cognix.plugin import decode_text

from ..._shared.records import item
from ..desk import Desk
from ..mistakes import Mistake
from ..screen import styled
from ..words import split_word, typed_path

_LARGEST_FILE = 16 * 1024 * 1024
"""More than the service takes: this only keeps a wrong file out of memory."""


async def artifacts(desk: Desk, words: str) -> None:
    match split_word(words):
        case "", _:
            published = (await desk.get("/artifacts"))["artifacts"]
            for artifact in published:
                head = (artifact["id"], "cyan"), (f"  {artifact['name']}\n{artifact['url']}", "")
                desk.screen.show(styled(*head))
            if not published:
                desk.screen.show(f"No artifacts yet. {desk.prefix}artifacts publish FILE adds one.")
        case "publish", name if name:
            path = typed_path(name)
            body = {"name": path.name, "text": _read_text(path)}
            desk.screen.show((await desk.post("/artifacts", body))["url"])
        case "delete", artifact_id if artifact_id:
            await desk.delete(item("artifacts", artifact_id))
            desk.screen.show("Deleted.")
        case _:
            raise desk.misuse("artifacts")


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise Mistake(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > _LARGEST_FILE:
        raise Mistake(f"{path} is too large to publish.")
    return decode_text(data, path)
