"""The owner's messages. Only their own words become `text`; anyone else's go in `context`."""

from collections.abc import Sequence

from cognix.client import ApiError, File
from cognix.plugin import JsonObject

from .._shared.api import item
from .._shared.as_typed import NOTHING_KEPT
from . import commands, files, voice
from .connection import Connection
from .post import Button
from .text import Text, join
from .views import transcript

_FORWARDED = ("forward_origin", "forward_date", "forward_from", "is_automatic_forward", "via_bot")
_QUOTES = ("blockquote", "expandable_blockquote")
_SPEECH = ("voice", "audio")
_MEDIA = (
    "video",
    "video_note",
    "animation",
    "sticker",
    "location",
    "contact",
    "poll",
)
_TELEGRAMS_OWN = (
    "pinned_message",
    "message_auto_delete_",
    "chat_background_",
    "write_access_",
    "connected_website",
    "forum_topic_",
    "checklist_tasks_",
    "poll_option_",
)
"""How the fields begin in which Telegram tells of something. Any other message is the owner's,
and gets an answer even if its kind is newer than this code."""
_UNREADABLE = "Cognix reads text, voice notes, photos and documents only, so that was not sent."
_CONTEXT_BYTES = 14_000  # with their names, they must fit a context's 16 KiB
_WAITING = {
    "waiting_approval": "Queued: a card is waiting for you, and only its buttons decide it.",
    "waiting_credential": "Queued: Cognix is waiting for you to sign in.",
}


def is_forwarded(message: JsonObject) -> bool:
    return any(message.get(field) for field in _FORWARDED)


async def receive(conn: Connection, album: Sequence[JsonObject], message_id: str) -> None:
    """Take one message, or those of an album as one.

    Safe to repeat, since the thread takes one `message_id` once.
    """
    message, texts = album[0], [*map(_own_and_quoted, album)]
    words, quoted = ("\n".join(filter(None, parts)) for parts in zip(*texts, strict=True))
    has_files = any(map(files.file_in, album))
    context: JsonObject = {}
    recording = ""
    heard = Text()
    if note := next(filter(None, map(message.get, _SPEECH)), None):
        try:
            spoken, language = await voice.transcribe(conn, note)
        except voice.TranscriptionError as why:
            return conn.say(str(why))
        if is_forwarded(message) or message.get("caption"):  # a caption asks about the recording
            conn.say(transcript(recording := spoken))
        else:
            words, heard, context = spoken, transcript(spoken), {"spoken_in": language}
    forwarded = recording or "\n".join(filter(None, map(_text_of, album)))
    if is_forwarded(message) and (forwarded or has_files):
        words, context = "I forwarded you a message.", _clipped(forwarded=forwarded)
    elif any(part.get(kind) for part in album for kind in _MEDIA):
        return conn.say(_UNREADABLE)
    elif not (words or quoted or has_files):
        is_owners = not any(field.startswith(_TELEGRAMS_OWN) for field in message)
        return conn.say(_UNREADABLE) if is_owners else None
    elif not is_forwarded(message) and (agent := conn.state.agent_at(_replied_to(message))):
        if quoted or has_files or recording:
            return conn.say("Not sent. An agent takes only your own words, with no quote or file.")
        return await _steer(conn, agent, words, message_id, heard)
    else:
        answered = _text_of(message.get("quote") or message.get("reply_to_message") or {})
        context |= _clipped(recording=recording, quoted=quoted, replying_to=answered)

    fields: JsonObject = {
        "text": words or ("I quoted something." if quoted else ""),
        "id": message_id,
    }
    if (typed := commands.as_typed(words)) is not None:
        fields |= {"text": typed, "as_typed": True}
        if not typed:
            if not (offered := conn.originals.offered()):
                return conn.say(NOTHING_KEPT)
            fields["edits"], fields["text"] = offered
    return await _send(conn, fields | ({"context": context} if context else {}), album, heard)


async def _steer(conn: Connection, agent: str, words: str, message_id: str, heard: Text) -> None:
    """The service would pass it on twice, so a repeat is caught here."""
    if (key := f"steered:{message_id}") in conn.state.now.posts:
        return
    conn.state.remember(key, 0)
    try:
        told = await conn.post(f"{item('agents', agent)}/messages", {"text": words})
    except ApiError as error:
        conn.say(join("\n", [heard, f"Not sent. {error}"]))
    else:
        conn.say(join("\n", [heard, told.get("delivery")]))  # a new run has its own message


def _replied_to(message: JsonObject) -> int | None:
    return (message.get("reply_to_message") or {}).get("message_id")


async def _send(
    conn: Connection, fields: JsonObject, album: Sequence[JsonObject], heard: Text
) -> None:
    stored: list[File] = []
    try:
        kept = await conn.files_of(fields["edits"]) if "edits" in fields else []
        stored = await files.store(conn, album)
        turn = await conn.ask(fields | {"files": [*kept, *(file.id for file in stored)]})
    except (ApiError, files.FileError) as error:
        await files.discard(conn, stored)
        conn.say(join("\n", [heard, f"Not sent. {error}"]))
        return
    conn.originals.forget(fields.get("edits", ""))
    conn.say("\n".join(f"{file.name}: {file.note}" for file in stored if file.note))
    if turn:
        await say_queued(conn, turn, heard)


async def say_queued(conn: Connection, turn: str, heard: Text | None = None) -> None:
    thread = await conn.thread()
    why = "a usage limit lifts" if thread.held_until else "Cognix is free"
    text = _WAITING.get(thread.state, f"Queued: it goes when {why}.")
    at_once = [Button("Try now", "try", turn)] if thread.held_until else []
    conn.say(join("\n", [heard, text]), Button("Take it back", "stop", turn), *at_once)


def _text_of(message: JsonObject) -> str:
    return str(message.get("text") or message.get("caption") or "")


def _own_and_quoted(message: JsonObject) -> tuple[str, str]:
    """The text outside and inside its block quotes."""
    data = _text_of(message).encode("utf-16-le", "surrogatepass")
    own, quoted, at = [], [], 0
    for entity in message.get("entities") or message.get("caption_entities", ()):
        if entity["type"] in _QUOTES:
            start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
            own.append(data[at:start])
            quoted.append(data[start:end])
            at = end
    own.append(data[at:])

    def decoded(parts: list[bytes]) -> str:
        lines = (part.decode("utf-16-le", "replace").strip() for part in parts)
        return "\n".join(filter(None, lines))

    return decoded(own), decoded(quoted)


def _clipped(**texts: str) -> JsonObject:
    """Those that are not empty, each cut to an equal share."""
    texts = {name: text for name, text in texts.items() if text}
    return {name: _clip(text, _CONTEXT_BYTES // len(texts)) for name, text in texts.items()}


def _clip(text: str, most: int) -> str:
    data = text.encode(errors="replace")
    return data.decode() if len(data) <= most else f"{data[:most].decode(errors='ignore')}…"
