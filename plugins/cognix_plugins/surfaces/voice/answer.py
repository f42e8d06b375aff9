"""Follows the turn that a spoken question began, printing and speaking it. No other is spoken."""

import re
from contextlib import aclosing

from cognix.client import ApiError, Card, Client, Message, Mirror, NotRunningError, Snapshot
from cognix.plugin import Risk

from .._shared.api import Api, action_of, call_of
from .._shared.as_typed import doubted_message, shell_hint
from .._shared.attached import described
from .screen import screen
from .speaker import OWN_LANGUAGE, Speaker

_SPOKEN_NOTES = ("limit", "failed", "credential")
_MAY_END = re.compile(r"[.!?…。！？\n]")


class Answer:
    """Prints and speaks one turn."""

    def __init__(self, client: Client, speaker: Speaker, turn: str, language: str | None) -> None:
        """With no `language`, the reply is only printed."""
        self._api = Api(client)
        self._mirror = Mirror()
        self._speaker = speaker
        self.turn = turn
        self._language = language
        self._completed = False
        self._text = ""
        self._sentences = 0
        self._told: set[str] = set()

    async def follow(self, *, patient: bool) -> bool:
        """Return whether the reply was completed. Unless `patient`, leave if the turn must wait."""
        thread = await self._catch_up()
        async with aclosing(self._api.client.events(thread.cursor)) as events:
            while thread.is_open(self.turn) and (patient or not _waits(thread)):
                event = await anext(events)
                if event.name == "connection.lost":
                    raise NotRunningError("The service went away before it answered.")
                if event.name not in ("message.text", "message.step", "action.step"):
                    thread = await self._catch_up()  # only a snapshot shows a whole transaction
                elif isinstance(message := self._mirror.apply(event), Message):
                    await self._tell(message)
        return self._completed

    async def _catch_up(self) -> Snapshot:
        thread = await self._api.load(self._mirror, limit=20)
        for message in thread.messages:
            await self._tell(message)
        if (card := pausing_card(self._mirror)) and card.id not in self._told:
            self._told.add(card.id)
            read_out(card, self._speaker)
        return thread

    async def _tell(self, message: Message) -> None:
        if message.turn != self.turn or message.id in self._told:
            return
        if message.outcome == "interrupted":
            self._speaker.forget()
            self._language = None
        if message.role == "assistant":
            self._completed = message.outcome == "completed"
            await self._grow(message.text, final=message.outcome is not None)
            if message.outcome:
                self._told.add(message.id)
                screen.end_line()
                self._mention_the_rest(message)
        elif message.role == "note":
            self._told.add(message.id)
            screen.hint(message.text)
            if doubted := doubted_message(message):
                screen.hint(shell_hint(doubted))
            if message.kind in _SPOKEN_NOTES:
                self._speaker.say(message.text, OWN_LANGUAGE)

    def _mention_the_rest(self, reply: Message) -> None:
        """What a reply has besides words is printed, and only mentioned aloud."""
        sentences = []
        for file in reply.files:
            screen.show(f"File: {described(file)} · cognix files save {file.id}")
        if count := len(reply.files):
            files = "a file" if count == 1 else f"{count} files"
            sentences.append(f"The reply has {files}, on the web page and in the terminal.")
        undos = [link for link in reply.links if link.name == "undo" and action_of(link)]
        for link in undos:
            screen.show(f"{link.title} · cognix undo {action_of(link)}")
        if undos:
            sentences.append("Nothing is undone yet. Use the web page or the terminal.")
        for sentence in sentences if self._language else ():
            self._speaker.say(sentence, OWN_LANGUAGE)

    async def _grow(self, text: str, *, final: bool = False) -> None:
        if more := text[len(self._text) :]:
            self._text = text
            screen.stream(more)
        if self._language and (final or (more and _MAY_END.search(text[-len(more) - 8 :]))):
            await self._speak(self._language, final=final)

    async def _speak(self, language: str, *, final: bool) -> None:
        body = {"text": self._text, "final": final}
        try:
            found = (await self._api.post("/voice/sentences", body))["sentences"]
        except ApiError as error:
            screen.hint(f"The rest is not spoken: {error}")
            self._language = None
            return
        for sentence in found[self._sentences :]:
            self._speaker.say(sentence, language)
        self._sentences = len(found)


def _waits(thread: Snapshot) -> bool:
    return thread.state.startswith("waiting") or bool(thread.held_until)


def pausing_card(mirror: Mirror) -> Card | None:
    """Return the card that the open turn waits for, if there is one."""
    if mirror.status.state != "waiting_approval":
        return None
    cards = mirror.cards.values()
    return next((it for it in cards if it.turn == mirror.status.turn and not it.beside), None)


def read_out(card: Card, speaker: Speaker) -> None:
    how = (
        "Say confirm or deny."
        if card.risk <= Risk.REVERSIBLE
        else "It cannot be confirmed by voice. Use the web page or the terminal."
    )
    if count := len(card.steps):
        spoken = [f"A plan is waiting, with {count} {'change' if count == 1 else 'changes'}."]
        details = [*card.counts, f"cognix show {card.id} lists its steps."]
    else:
        spoken = ["A card is waiting.", card.title]
        details = [(card.thing and card.thing.url) or "", call_of(card), card.diff]
    screen.show("\n".join(filter(None, [f"Card: {card.title}", *details, card.note, how])))
    screen.show(f"cognix confirm {card.id} · cognix deny {card.id}")
    for sentence in filter(None, [*spoken, card.note, how]):
        speaker.say(sentence, OWN_LANGUAGE)
