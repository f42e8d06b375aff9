"""Commands on the thread's past: searching it, saving it, and finding a message or notice."""

import sys
from datetime import datetime

from cognix.client import Message, Notice

from ..._shared.api import item
from ..notices import draw_notice
from ..screen import clean, one_line
from ..terminal import CommandError, Terminal
from ..words import split_word, typed_path
from .files import new_file

_EXCERPT = 240
_RECENT_MESSAGES = 200


async def search(term: Terminal, words: str) -> None:
    if not words:
        raise term.usage_error("search")
    results = (await term.get("/search", q=words))["results"]
    term.screen.table(
        (
            (
                term.time(result["created_at"]),
                "you" if result["role"] == "owner" else "Cognix",
                _around(result["text"], words.split()[0]),
                result["id"] if result["role"] == "owner" else "",
            )
            for result in results
        ),
        empty="Nothing in the thread matches.",
    )


async def export(term: Terminal, words: str) -> None:
    form, name = split_word(words)
    if form not in ("markdown", "json"):
        form, name = "json" if typed_path(words).suffix == ".json" else "markdown", words
    if not name and not term.in_chat:
        shown = clean if term.screen.is_terminal else str
        await term.client.copy("/export", lambda it: sys.stdout.write(shown(it)), format=form)
        return
    suffix = "json" if form == "json" else "md"
    path = typed_path(name or f"cognix-{datetime.now().astimezone():%Y%m%d-%H%M%S}.{suffix}")
    with new_file(term, path) as file:
        await term.client.copy("/export", lambda it: file.write(it.encode()), format=form)


async def own_message(term: Terminal, message_id: str) -> Message:
    """The owner's message with that id, which may be `last`."""
    if message_id == "last":
        messages = (await term.thread(_RECENT_MESSAGES)).messages
    else:
        messages = (await term.message(message_id),)
    own = [message for message in messages if message.role == "owner"]
    if not own:
        raise CommandError(f"`{message_id}` names no message of yours.")
    return own[-1]


def _around(text: str, word: str) -> str:
    """An excerpt that starts shortly before the word, if the text has it as typed."""
    start = max(text.lower().find(word.lower()) - _EXCERPT // 4, 0)
    return one_line(f"…{text[start:]}" if start else text, _EXCERPT)


_SEARCHED_MESSAGES, _LISTED_NOTICES = 500, 10


async def notices(term: Terminal, words: str) -> None:
    found = await _latest_notices(term)
    for message_id, notice in found[-_LISTED_NOTICES:]:
        draw_notice(term, message_id, notice)
    if not found:
        term.screen.show("There are no recent notices.")


async def explain_route(term: Terminal, words: str) -> str:
    """Return the route that asks about the notice named, or about the last one."""
    if not words and not (found := await _latest_notices(term)):
        raise CommandError("There is no recent notice to explain.")
    return f"{item('messages', words or found[-1][0])}/explain"


async def snooze(term: Terminal, words: str) -> None:
    """Snooze the notice whose id comes first, or else the last reminder."""
    notice_id, when = split_word(words)
    if not notice_id.startswith("m_"):
        reminders = [key for key, notice in await _latest_notices(term) if notice.can_snooze]
        if not reminders:
            raise CommandError("There is no recent reminder to snooze.")
        notice_id, when = reminders[-1], words
    again = await term.post(f"{item('notices', notice_id)}/snooze", {"when": when or None})
    term.screen.show(f"{one_line(again['title'], 200)} · again {again['schedule']}")
    if again["quiet"]:
        term.screen.warn(again["quiet"])


async def _latest_notices(term: Terminal) -> list[tuple[str, Notice]]:
    messages = (await term.thread(_SEARCHED_MESSAGES)).messages
    return [(message.id, message.notice) for message in messages if message.notice]
