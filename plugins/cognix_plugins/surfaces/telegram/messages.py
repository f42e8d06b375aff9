"""The owner's messages. Only their own words become `text`; anyone else's go in `context`."""

from cognix.client import ApiError
from cognix.plugin import JsonObject

from .._shared.as_typed import NOTHING_KEPT
from . import commands, voice
from .connection import Connection
from .post import Button
from .text import Text, join
from .views import transcript

_FORWARDED = ("forward_origin", "forward_date", "forward_from", "is_automatic_forward", "via_bot")
_QUOTES = ("blockquote", "expandable_blockquote")
_SPEECH = ("voice", "audio")
_MEDIA = (
    "photo",
    "video",
    "video_note",
    "animation",
    "document",
    "sticker",
    "location",
    "contact",
    "poll",
)
_CONTEXT_BYTES = 14_000  # with their names, they must fit a context's 16 KiB
_WAITING = {
    "waiting_approval": "Queued: a card is waiting for you, and only its buttons decide it.",
    "waiting_credential": "Queued: Cognix is waiting for you to sign in.",
}


def is_forwarded(message: JsonObject) -> bool:
    return any(message.get(field) for field in _FORWARDED)


def recording_in(message: JsonObject) -> JsonObject | None:
    return next(filter(None, map(message.get, _SPEECH)), None)


async def receive(conn: Connection, message: JsonObject, message_id: str) -> None:
    """Safe to repeat, since the thread takes one `message_id` once."""
    words, quoted = _own_and_quoted(message)
    context: JsonObject = {}
    recording = ""
    heard = Text()
    if note := recording_in(message):
        try:
            spoken, language = await voice.transcribe(conn, note)
        except voice.TranscriptionError as why:
            return conn.say(str(why))
        if is_forwarded(message) or message.get("caption"):  # a caption asks about the recording
            conn.say(transcript(recording := spoken))
        else:
            words, heard, context = spoken, transcript(spoken), {"spoken_in": language}
    if is_forwarded(message) and (forwarded := recording or _text_of(message)):
        words, context = "I forwarded you a message.", _clipped(forwarded=forwarded)
    elif any(map(message.get, _MEDIA)):
        return conn.say("Cognix reads text and voice notes only, so that was not sent.")
    elif not (words or quoted):
        return None  # Telegram's own word of something, such as a pinned message
    else:
        answered = _text_of(message.get("quote") or message.get("reply_to_message") or {})
        context |= _clipped(recording=recording, quoted=quoted, replying_to=answered)

    fields: JsonObject = {"text": words or "I quoted something.", "id": message_id}
    if (typed := commands.as_typed(words)) is not None:
        fields |= {"text": typed, "as_typed": True}
        if not typed:
            if not (offered := conn.originals.offered()):
                return conn.say(NOTHING_KEPT)
            fields["edits"], fields["text"] = offered
    try:
        if turn := await conn.ask(fields | ({"context": context} if context else {})):
            await say_queued(conn, turn, heard)
        conn.originals.forget(fields.get("edits", ""))
    except ApiError as error:
        conn.say(join("\n", [heard, f"Not sent. {error}"]))
    return None


async def say_queued(conn: Connection, turn: str, heard: Text | None = None) -> None:
    thread = await conn.thread()
    why = "a usage limit lifts" if thread.held_until else "Cognix is free"
    text = _WAITING.get(thread.state, f"Queued: it goes when {why}.")
    conn.say(join("\n", [heard, text]), Button("Take it back", "stop", turn))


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
