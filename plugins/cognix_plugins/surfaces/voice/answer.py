"""Follows the turn that a spoken question began, printing and speaking it. No other is spoken."""

import re
from contextlib import aclosing

from cognix.client import ApiError, Client, Event, NotRunningError
from cognix.plugin import JsonObject

from .._shared.as_typed import doubted_message, shell_hint
from .cards import read_out, waiting_card
from .screen import screen
from .speaker import OWN_LANGUAGE, Speaker

_SPOKEN_NOTES = ("limit", "failed", "credential")
_MAY_END = re.compile(r"[.!?…。！？\n]")


class Answer:
    def __init__(self, client: Client, speaker: Speaker, turn: str, language: str | None) -> None:
        """With no `language`, the reply is only printed."""
        self._client = client
        self._speaker = speaker
        self.turn = turn
        self._language = language
        self._reply: JsonObject = {"id": None, "outcome": None}
        self._text = ""
        self._sentences = 0
        self._told: set[str] = set()

    async def follow(self, *, patient: bool) -> bool:
        """Whether the reply was completed. Unless `patient`, a wait for the owner ends this."""
        thread = await self._catch_up()
        async with aclosing(self._client.events(thread["cursor"])) as events:
            while self.is_open(thread) and (patient or not _waits(thread)):
                event = await anext(events)
                if event.name == "connection.lost":
                    raise NotRunningError("The service went away before it answered.")
                if event.name == "message.text":
                    await self._take(event)
                elif event.name != "message.step":
                    thread = await self._catch_up()
        return bool(self._reply["outcome"] == "completed")

    def is_open(self, thread: JsonObject) -> bool:
        return self.turn in (thread["turn"], *(entry["turn"] for entry in thread["queue"]))

    async def _take(self, event: Event) -> None:
        piece = event.data
        ours = piece["message"] == self._reply["id"] and piece["field"] == "text"
        if ours and piece["offset"] <= len(self._text):
            await self._grow(self._text[: piece["offset"]] + piece["text"])

    async def _catch_up(self) -> JsonObject:
        thread: JsonObject = await self._client.request("GET", "/thread", params={"limit": 20})
        messages = {message["id"]: message for message in thread["messages"]}
        if (reply := self._reply["id"]) and reply not in messages:  # many notes have followed it
            messages[reply] = await self._client.request("GET", f"/messages/{reply}")
        for message in messages.values():
            if message["turn"] == self.turn and message["id"] not in self._told:
                await self._tell(message)
        if (card := await waiting_card(self._client, thread)) and card["id"] not in self._told:
            self._told.add(card["id"])
            read_out(card, self._speaker)
        return thread

    async def _tell(self, message: JsonObject) -> None:
        if message["outcome"] == "interrupted":
            self._speaker.forget()
            self._language = None
        if message["role"] == "assistant":
            self._reply = message
            await self._grow(message["text"], final=message["outcome"] is not None)
            if message["outcome"]:
                self._told.add(message["id"])
                screen.end_line()
        elif message["role"] == "note":
            self._told.add(message["id"])
            screen.hint(message["text"])
            if doubted := doubted_message(message):
                screen.hint(shell_hint(doubted))
            if message["kind"] in _SPOKEN_NOTES:
                self._speaker.say(message["text"], OWN_LANGUAGE)

    async def _grow(self, text: str, *, final: bool = False) -> None:
        if more := text[len(self._text) :]:
            self._text = text
            screen.stream(more)
        if self._language and (final or (more and _MAY_END.search(text[-len(more) - 8 :]))):
            await self._speak(self._language, final=final)

    async def _speak(self, language: str, *, final: bool) -> None:
        body = {"text": self._text, "final": final}
        try:
            found = (await self._client.request("POST", "/voice/sentences", json=body))["sentences"]
        except ApiError as error:
            screen.hint(f"The rest is not spoken: {error}")
            self._language = None
            return
        for sentence in found[self._sentences :]:
            self._speaker.say(sentence, language)
        self._sentences = len(found)


def _waits(thread: JsonObject) -> bool:
    return thread["state"].startswith("waiting") or bool(thread["held_until"])
