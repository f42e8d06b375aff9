"""Runs a conversation from files, or with the microphone and the loudspeaker."""

import math
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

import numpy as np
import trio

from cognix.client import ApiError, Client
from cognix.plugin import ToolError

from .audio import Samples, Sound, decode, encode
from .conversation import Conversation
from .devices import microphone, play
from .screen import screen
from .speaker import Speaker
from .utterances import Utterances

_PLAY_RATE = 22_050
_MOST_FILE_BYTES = 256 * 2**20


async def with_file(client: Client, file: BinaryIO, out: Path | None) -> bool:
    """One question. Says whether it was answered in full."""
    max_seconds = await _max_seconds(client)
    if len(data := file.read(_MOST_FILE_BYTES + 1)) > _MOST_FILE_BYTES:
        raise ToolError(f"The file is over {_MOST_FILE_BYTES // 2**20} MiB.")
    question = decode(data, max_seconds=max_seconds)
    said: list[Samples] = []

    async def keep(wav: bytes) -> None:
        said.append(_sound(wav).samples)

    speaker = Speaker(client, keep)
    async with trio.open_nursery() as nursery:
        if out:
            nursery.start_soon(speaker.run)
        answered = await Conversation(client, speaker).once(question)
        speaker.finish()
    if out and said:
        sound = Sound(np.concatenate(said), _PLAY_RATE)
        out.write_bytes(encode(sound, "wav" if out.suffix.lower() == ".wav" else "ogg"))
    elif out:
        screen.hint(f"Nothing was spoken, so {out} was not written.")
    return answered


async def with_microphone(client: Client, *, interruptible: bool) -> NoReturn:
    utterances = Utterances(await _max_seconds(client))
    speaker = Speaker(client, lambda wav: play(_sound(wav)))
    with microphone() as blocks:
        await client.request("POST", "/voice/warm")
        with suppress(ApiError):  # with no brain, the docs still answer
            await client.request("POST", "/warm")
        screen.hint('Listening. Say "stop" to stop a reply. Ctrl-C leaves.')
        await Conversation(client, speaker, interruptible=interruptible).listen(blocks, utterances)
    raise ToolError("The microphone has gone away.")


async def _max_seconds(client: Client) -> float:
    """Raises `ToolError` unless the service is ready to listen."""
    status = await client.request("GET", "/voice/status")
    if not status["ready"]:
        raise ToolError(status["problem"])
    return float(status["max_seconds"])


def _sound(wav: bytes) -> Sound:
    return decode(wav, max_seconds=math.inf, rate=_PLAY_RATE)
