"""Says sentences in order, making the next one while this one plays."""

import base64
import math
from collections.abc import Awaitable, Callable

import trio
from attrs import frozen

from cognix.client import ApiError, Client

from .screen import screen

OWN_LANGUAGE = "en"
"""That of cards and notes."""

_ECHO_SECONDS = 0.4
"""How long the microphone may go on hearing a sentence that has ended."""


@frozen
class _Line:
    text: str
    language: str
    era: int
    """`Speaker.forget` begins a new era. Lines of an older one are not said."""


class Speaker:
    def __init__(self, client: Client, play: Callable[[bytes], Awaitable[None]]) -> None:
        """`play` takes a WAV file."""
        self._client = client
        self._play = play
        self._post, self._lines = trio.open_memory_channel[_Line](math.inf)
        self._era = 0
        self._playing = trio.CancelScope()
        self._paused: trio.Event | None = None
        self._sentence = ""
        self._audible_until = -math.inf

    @property
    def audible(self) -> str:
        """The sentence that a microphone might be picking up now, if any."""
        return self._sentence if trio.current_time() < self._audible_until else ""

    def say(self, text: str, language: str) -> None:
        self._post.send_nowait(_Line(text, language, self._era))

    def pause(self) -> None:
        """Fall silent at once. `resume` starts the sentence again."""
        if self._paused is None:
            self._paused = trio.Event()
        self._playing.cancel()

    def resume(self) -> None:
        if self._paused is not None:
            self._paused.set()
        self._paused = None

    def forget(self) -> None:
        """Fall silent at once, and drop all that is not said yet."""
        self._era += 1
        self._playing.cancel()

    def finish(self) -> None:
        """Let `run` return once all is said."""
        self._post.close()

    async def run(self) -> None:
        post, made = trio.open_memory_channel[tuple[_Line, bytes]](0)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._make, post)
            async for line, wav in made:
                await self._perform(line, wav)

    async def _make(self, post: trio.MemorySendChannel[tuple[_Line, bytes]]) -> None:
        with post:
            async for line in self._lines:
                if line.era == self._era and (wav := await self._synthesize(line)):
                    await post.send((line, wav))

    async def _synthesize(self, line: _Line) -> bytes:
        body = {"text": line.text, "language": line.language, "format": "wav"}
        try:
            said = await self._client.request("POST", "/voice/speak", json=body)
        except ApiError as error:
            screen.hint(error.message)
            self.forget()
            return b""
        return base64.b64decode(said["audio"] or "")

    async def _perform(self, line: _Line, wav: bytes) -> None:
        while line.era == self._era:
            if self._paused is not None:
                await self._paused.wait()
                continue
            self._sentence, self._audible_until = line.text, math.inf
            with trio.CancelScope() as self._playing:
                await self._play(wav)
            self._audible_until = trio.current_time() + _ECHO_SECONDS
            if not self._playing.cancelled_caught:
                return
