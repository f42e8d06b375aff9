"""The microphone and the loudspeaker, through PortAudio."""

import math
from collections.abc import AsyncIterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import trio

from cognix.plugin import ToolError

from .audio import HEARING_RATE, Samples, Sound
from .utterances import BLOCK

_PLAY_SECONDS = 0.05
"""Playback can be cut off this often."""


@contextmanager
def microphone() -> Iterator[AsyncIterable[Samples]]:
    """Blocks of `BLOCK` samples, until the device goes away."""
    post, blocks = trio.open_memory_channel[Samples](math.inf)
    soon = trio.lowlevel.current_trio_token().run_sync_soon

    def pass_on(block: Samples) -> None:
        with suppress(trio.ClosedResourceError):
            post.send_nowait(block)

    with (
        _portaudio("microphone") as portaudio,
        portaudio.InputStream(
            samplerate=HEARING_RATE,
            blocksize=BLOCK,
            channels=1,
            dtype="int16",
            callback=lambda block, *_: soon(pass_on, block[:, 0].copy()),
            finished_callback=lambda: soon(post.close),
        ),
    ):
        yield blocks


async def play(sound: Sound) -> None:
    step = int(sound.rate * _PLAY_SECONDS)
    with (
        _portaudio("loudspeaker") as portaudio,
        # Closing a stream that has not stopped discards what it still holds.
        closing(portaudio.OutputStream(sound.rate, channels=1, dtype="int16")) as stream,
    ):
        stream.start()
        for start in range(0, len(sound.samples), step):
            await trio.to_thread.run_sync(stream.write, sound.samples[start : start + step])
        await trio.to_thread.run_sync(stream.stop)


@contextmanager
def _portaudio(device: str) -> Iterator[Any]:
    instead = "`cognix voice --file` needs no device."
    try:
        import sounddevice
    except OSError:
        raise ToolError(
            f"PortAudio is missing. On Debian or Ubuntu: apt install libportaudio2. {instead}"
        ) from None
    try:
        yield sounddevice
    except sounddevice.PortAudioError as error:
        raise ToolError(f"The {device} cannot be used: {error}. {instead}") from None
