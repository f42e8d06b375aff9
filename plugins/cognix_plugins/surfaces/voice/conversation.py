"""What the owner's speech does: it asks, stops, answers a card, or only interrupts."""

import base64
import re
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager

import trio
from attrs import frozen

from cognix.client import ApiError, Card, Client, Mirror
from cognix.plugin import Risk

from .._shared.api import Api
from .answer import Answer, pausing_card, read_out
from .audio import Samples, Sound, encode
from .screen import screen
from .speaker import Speaker
from .utterances import MARGIN_SECONDS, Utterances

_LONGEST_ECHO_SECONDS = 0.9
_STOP = re.compile(r"(cognix )?(please )?((stop|pare|parar?)\b ?)+(it|now|please|por favor)?")
_DECISIONS = {
    **dict.fromkeys(("confirm", "confirmed", "yes", "confirmar", "confirmo", "sim"), "confirm"),
    **dict.fromkeys(("deny", "no", "negar", "não"), "deny"),
}


@frozen
class _Heard:
    text: str
    language: str


class Conversation:
    """Acts on each thing that the owner says."""

    def __init__(self, client: Client, speaker: Speaker, *, interruptible: bool = True) -> None:
        self._api = Api(client)
        self._speaker = speaker
        self._interruptible = interruptible
        self._echoed = ""
        self._answer: Answer | None = None
        self._following = trio.CancelScope()

    async def once(self, sound: Sound) -> bool:
        """Act on one utterance, and say whether all went well. It never waits on a card."""
        if (heard := await self._transcribe(sound)) is None:
            return False
        outcome = await self._act_on(heard)
        return await outcome.follow(patient=False) if isinstance(outcome, Answer) else outcome

    async def listen(self, blocks: AsyncIterable[Samples], utterances: Utterances) -> None:
        """Any speech pauses the reply at once. What was said then decides whether it goes on."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._speaker.run)
            cut_off = ""
            async for block in blocks:
                if not utterances.under_way:
                    cut_off = self._speaker.audible
                    if cut_off and not self._interruptible:
                        utterances.skip()
                        continue
                if sound := utterances.feed(block):
                    with _refusal_shown():
                        await self._hear(sound, cut_off, nursery)
                    self._speaker.resume()
                elif utterances.under_way:
                    self._speaker.pause()
            nursery.cancel_scope.cancel()

    async def _hear(self, sound: Sound, cut_off: str, nursery: trio.Nursery) -> None:
        heard = await self._transcribe(sound)
        if cut_off and _may_be_echo(sound, heard, cut_off):
            if heard:
                screen.hint(f"Taken for Cognix's own echo, and not sent: {heard.text}")
            if cut_off == self._echoed:
                screen.hint("The microphone hears Cognix, so speech will no longer interrupt it.")
                self._interruptible = False
            self._echoed = cut_off
        elif heard and isinstance(outcome := await self._act_on(heard), Answer):
            self._following = trio.CancelScope()
            nursery.start_soon(_follow, outcome, self._following)

    async def _transcribe(self, sound: Sound) -> _Heard | None:
        body = {"audio": base64.b64encode(encode(sound, "wav")).decode()}
        heard = await self._api.post("/voice/transcribe", body)
        if not heard["text"]:
            screen.hint("Nothing was heard.")
            return None
        return _Heard(heard["text"], heard["language"])

    async def _act_on(self, heard: _Heard) -> Answer | bool:
        """The answer to follow, or, for a command, whether it was carried out."""
        screen.show(f"You: {heard.text}")
        words = _words(heard.text)
        if decision := _DECISIONS.get(words):
            await self._api.load(mirror := Mirror(), limit=0)
            if card := pausing_card(mirror):
                return await self._decide(card, decision)
        self._following.cancel()
        self._speaker.forget()
        return await self._stop() if _STOP.fullmatch(words) else await self._ask(heard)

    async def _decide(self, card: Card, decision: str) -> bool:
        self._speaker.forget()
        if decision == "confirm" and card.risk > Risk.REVERSIBLE:
            read_out(card, self._speaker)
            return False
        settled = await self._api.decide(card.id, decision)
        screen.hint(": ".join(filter(None, [settled.title, settled.headline, settled.reason])))
        return settled.state in ("applied", "denied")

    async def _stop(self) -> bool:
        """The last question, even if it is still queued; or else whatever runs."""
        thread = await self._api.thread()
        own = self._answer.turn if self._answer and thread.is_open(self._answer.turn) else None
        if turn := own or thread.turn:
            await self._api.post("/stop", {"turn": turn})
        screen.hint("Stopped.")
        return True

    async def _ask(self, heard: _Heard) -> Answer:
        body = {"text": heard.text, "enqueue": True}
        sent = await self._api.post("/messages", body)
        if sent["queued"]:
            screen.hint("Cognix is busy, so that is queued.")
        voiced = heard.language in (await self._api.get("/voice/status"))["languages"]
        if not voiced:
            screen.hint(
                f"There is no voice for `{heard.language}`. `cognix voice download` can add one."
            )
        language = heard.language if voiced else None
        self._answer = Answer(self._api.client, self._speaker, sent["turn"], language)
        return self._answer


async def _follow(answer: Answer, scope: trio.CancelScope) -> None:
    with scope, _refusal_shown():
        await answer.follow(patient=True)


@contextmanager
def _refusal_shown() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        screen.hint(error.message)


def _may_be_echo(sound: Sound, heard: _Heard | None, sentence: str) -> bool:
    """An echo ends just after the playback that it cuts off, and is often misheard."""
    if heard is None:
        return True
    if _STOP.fullmatch(words := _words(heard.text)):
        return False
    return sound.seconds < MARGIN_SECONDS + _LONGEST_ECHO_SECONDS or words in _words(sentence)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
