"""/artifacts: the files that Cognix publishes."""

from pathlib import Path

from cognix.plugin import decode_text

from ..._shared.api import item
from ..errors import CommandError
from ..screen import styled
from ..terminal import Terminal
from ..words import split_word, typed_path

_LARGEST_FILE = 16 * 1024 * 1024
"""More than the service takes: this only keeps a wrong file out of memory."""


async def artifacts(term: Terminal, words: str) -> None:
    match split_word(words):
        case "", _:
            published = (await term.get("/artifacts"))["artifacts"]
            for artifact in published:
                head = (artifact["id"], "cyan"), (f"  {artifact['name']}\n{artifact['url']}", "")
                term.screen.show(styled(*head))
            if not published:
                term.screen.show(f"No artifacts yet. {term.prefix}artifacts publish FILE adds one.")
        case "publish", name if name:
            path = typed_path(name)
            body = {"name": path.name, "text": _read_text(path)}
            term.screen.show((await term.post("/artifacts", body))["url"])
        case "delete", artifact_id if artifact_id:
            await term.delete(item("artifacts", artifact_id))
            term.screen.show("Deleted.")
        case _:
            raise term.usage_error("artifacts")


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > _LARGEST_FILE:
        raise CommandError(f"{path} is too large to publish.")
    return decode_text(data, path)
