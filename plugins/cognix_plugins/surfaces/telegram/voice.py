"""Voice notes in and out, through the voice plugin's routes."""

import base64

from cognix.client import ApiError
from cognix.plugin import JsonObject

from .api import TelegramError
from .connection import Connection

MAX_NOTE_BYTES = 5 * 2**20  # in base64 it must fit a request's 8 MiB


class TranscriptionError(Exception):
    """A voice note gave no words. The message says why, for the owner."""


async def transcribe(conn: Connection, note: JsonObject) -> tuple[str, str]:
    """The words, and their language."""
    try:
        status = await conn.get("/voice/status")
        if not status["ready"]:
            raise TranscriptionError(f"Voice is not set up. {status['problem']}")
        if note.get("duration", 0) > status["max_seconds"]:
            raise TranscriptionError(
                f"A voice note may last at most {status['max_seconds']:g} seconds."
            )
        if note.get("file_size", 0) > MAX_NOTE_BYTES:
            raise TranscriptionError("A voice note may be at most 5 MiB.")
        await conn.chat.show_typing()
        audio = await conn.bot.download(note["file_id"])
        heard = await conn.post("/voice/transcribe", {"audio": base64.b64encode(audio).decode()})
    except TelegramError as error:
        raise TranscriptionError(
            f"The voice note could not be fetched. Send it again. {error}"
        ) from None
    except ApiError as error:
        raise TranscriptionError(f"The voice note could not be heard. {error}") from None
    if not heard["text"].strip():
        raise TranscriptionError("I heard no speech in that voice note.")
    return heard["text"].strip(), heard["language"]


async def speak(conn: Connection, markdown: str, language: str) -> bytes | None:
    """OGG/Opus, or None if there is no voice for the language or nothing to say."""
    body = {"text": markdown, "language": language, "format": "ogg"}
    try:
        spoken = await conn.post("/voice/speak", body)
    except ApiError as error:
        conn.say(f"The reply could not be spoken. {error}")
        return None
    return base64.b64decode(spoken["audio"]) if spoken["audio"] else None
