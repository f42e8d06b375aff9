"""Commands about the thread's past: searching it, saving it, and finding a message."""

import json
import os
import sys
from datetime import datetime

from cognix.plugin import JsonObject

from ..._shared.records import item
from ..desk import Desk
from ..mistakes import Mistake
from ..screen import clean, one_line
from ..words import split_word, typed_path

_EXCERPT = 240
_RECENT_MESSAGES = 200


async def search(desk: Desk, words: str) -> None:
    if not words:
        raise desk.misuse("search")
    results = (await desk.get("/search", q=words))["results"]
    desk.screen.table(
        (
            (
                desk.time(result["created_at"]),
                "you" if result["role"] == "owner" else "Cognix",
                _around(result["text"], words.split()[0]),
                result["id"] if result["role"] == "owner" else "",
            )
            for result in results
        ),
        empty="Nothing in the thread matches.",
    )


async def export(desk: Desk, words: str) -> None:
    form, name = split_word(words)
    if form not in ("markdown", "json"):
        form, name = "json" if typed_path(words).suffix == ".json" else "markdown", words
    thread = await desk.get("/export", format=form)
    text = f"{json.dumps(thread, indent=2)}\n" if form == "json" else thread
    if not name and not desk.in_chat:
        sys.stdout.write(clean(text) if desk.screen.is_terminal else text)
        return
    suffix = "json" if form == "json" else "md"
    path = typed_path(name or f"cognix-{datetime.now().astimezone():%Y%m%d-%H%M%S}.{suffix}")
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise Mistake(f"Cannot write {path}: {error.strerror}.") from error
    desk.screen.show(f"Saved to {path.absolute()}")


async def own_message(desk: Desk, message_id: str) -> JsonObject:
    """The owner's message with that id, which may be `last`."""
    if message_id == "last":
        messages = (await desk.get("/thread", limit=_RECENT_MESSAGES))["messages"]
    else:
        messages = [await desk.get(item("messages", message_id))]
    own: list[JsonObject] = [message for message in messages if message["role"] == "owner"]
    if not own:
        raise Mistake(f"`{message_id}` names no message of yours.")
    return own[-1]


def _around(text: str, word: str) -> str:
    """An excerpt that starts shortly before the word, if the text has it as typed."""
    start = max(text.lower().find(word.lower()) - _EXCERPT // 4, 0)
    return one_line(f"…{text[start:]}" if start else text, _EXCERPT)
