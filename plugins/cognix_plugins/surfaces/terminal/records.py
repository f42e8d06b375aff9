"""Commands about what Cognix keeps: docs, gaps, the thread, memory and artifacts."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path

from cognix.plugin import JsonObject, decode_text

from .desk import Desk, Mistake, edit, item, split_word
from .screen import clean, one_line, styled

_EXCERPT = 240
_RECENT_MESSAGES = 200
_LARGEST_FILE = 16 * 1024 * 1024
"""More than the service takes: this only keeps a wrong file out of memory."""


async def docs(desk: Desk, words: str) -> None:
    if not words:
        raise desk.misuse("docs")
    results = (await desk.get("/docs", q=words))["results"]
    for result in results:
        place = " › ".join(filter(None, [result["path"], result["heading"]]))
        desk.screen.show(styled((f"{place}\n", "cyan"), (one_line(result["text"], _EXCERPT), "")))
    if not results:
        desk.screen.show("Nothing in the docs matches.")


async def gaps(desk: Desk, words: str) -> None:
    match words.split():
        case []:
            found = (await desk.get("/gaps"))["gaps"]
            desk.screen.table(
                (
                    (g["id"], desk.time(g["asked_at"]), f"{g['count']}×", g["question"])
                    for g in found
                ),
                empty="No question has gone unanswered.",
            )
        case ["delete", gap_id]:
            await _delete(desk, "gaps", gap_id)
        case _:
            raise desk.misuse("gaps")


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
        form, name = "json" if _path(words).suffix == ".json" else "markdown", words
    thread = await desk.get("/export", format=form)
    text = f"{json.dumps(thread, indent=2)}\n" if form == "json" else thread
    if not name and not desk.in_chat:
        sys.stdout.write(clean(text) if desk.screen.is_terminal else text)
        return
    suffix = "json" if form == "json" else "md"
    path = _path(name or f"cognix-{datetime.now().astimezone():%Y%m%d-%H%M%S}.{suffix}")
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise Mistake(f"Cannot write {path}: {error.strerror}.") from error
    desk.screen.show(f"Saved to {path.absolute()}")


async def memory(desk: Desk, words: str) -> None:
    match split_word(words):
        case "", _:
            facts = (await desk.get("/memory"))["memory"]
            desk.screen.table(
                ((fact["id"], fact["text"]) for fact in facts),
                empty=f"Cognix remembers nothing yet. {desk.prefix}memory add TEXT adds a fact.",
            )
        case "add", text if text:
            fact = await desk.client.request("POST", "/memory", json={"text": text})
            desk.screen.show(f"Remembered as {fact['id']}.")
        case "edit", rest if rest:
            await _edit_fact(desk, *split_word(rest))
        case "delete", fact_id if fact_id:
            await _delete(desk, "memory", fact_id)
        case _:
            raise desk.misuse("memory")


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
            path = _path(name)
            body = {"name": path.name, "text": _read_text(path)}
            desk.screen.show((await desk.client.request("POST", "/artifacts", json=body))["url"])
        case "delete", artifact_id if artifact_id:
            await _delete(desk, "artifacts", artifact_id)
        case _:
            raise desk.misuse("artifacts")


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


async def _edit_fact(desk: Desk, fact_id: str, text: str) -> None:
    if not text:
        facts = {fact["id"]: fact["text"] for fact in (await desk.get("/memory"))["memory"]}
        if fact_id not in facts:
            raise Mistake(f"There is no fact {fact_id}. {desk.prefix}memory lists them.")
        if not desk.interactive:
            raise Mistake(f"Give the new text: {desk.prefix}memory edit {fact_id} TEXT")
        text = await edit(facts[fact_id]) or ""
    if text:
        await desk.client.request("PATCH", item("memory", fact_id), json={"text": text})
    desk.screen.show("Saved." if text else "The fact is unchanged.")


async def _delete(desk: Desk, collection: str, item_id: str) -> None:
    await desk.client.request("DELETE", item(collection, item_id))
    desk.screen.show("Deleted.")


def _around(text: str, word: str) -> str:
    """An excerpt that starts shortly before the word, if the text has it as typed."""
    start = max(text.lower().find(word.lower()) - _EXCERPT // 4, 0)
    return one_line(f"…{text[start:]}" if start else text, _EXCERPT)


def _path(typed: str) -> Path:
    """A path as it is typed, or as a terminal quotes it when a file is dropped on it."""
    if len(typed) > 1 and typed[0] == typed[-1] and typed[0] in "'\"":
        typed = typed[1:-1]
    return Path(os.path.expanduser(typed.replace("\\ ", " ")))  # noqa: PTH111 (never raises)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise Mistake(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > _LARGEST_FILE:
        raise Mistake(f"{path} is too large to publish.")
    if "\0" in (text := decode_text(data)):
        raise Mistake(f"{path} is not a text file.")
    return text
