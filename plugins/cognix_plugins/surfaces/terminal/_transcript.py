"""Turns the thread and its events into lines on a screen, each printed once."""

from contextlib import suppress

from cognix.client import Event
from cognix.plugin import JsonObject

from . import _cards
from ._desk import PROBLEMS, Desk, item
from ._reply import Reply, show_links
from ._screen import Screen, local_time, styled

_TURN_FIELDS = ("state", "turn", "started_at", "activity")


class Transcript:
    """The whole thread, or with `only_turn` one turn of it, whose answer goes to `answers`."""

    def __init__(
        self, desk: Desk, *, only_turn: str | None = None, answers: Screen | None = None
    ) -> None:
        self.now: JsonObject = dict.fromkeys(_TURN_FIELDS) | {"state": "idle"}
        self.queue: dict[str, JsonObject] = {}
        self.cards: dict[str, JsonObject] = {}
        self.cursor = 0
        self.connected = True
        self._desk = desk
        self._screen = desk.screen
        self._answers = answers or desk.screen
        self._only_turn = only_turn
        self._show_thinking = False
        self._replies: dict[str, Reply] = {}
        self._printed: set[str] = set()

    @property
    def verb(self) -> str:
        verbs = [reply.verb for reply in self._replies.values()]
        return self.now["activity"] or (verbs[-1] if verbs else "Working")

    async def load(self, *, limit: int = 50, quietly: bool = False) -> None:
        """Print whatever of the latest messages and the waiting cards has not been printed.

        With `quietly`, the messages of past turns are left out.
        """
        thread = await self._desk.get("/thread", limit=limit)
        self._adopt(await self._desk.get("/settings"))
        self.now = {field: thread[field] for field in _TURN_FIELDS}
        self.queue = {entry["id"]: entry for entry in thread["queue"]}
        self.cursor = thread["cursor"]
        for message in thread["messages"]:
            if not quietly or message["turn"] == thread["turn"]:
                await self._message(message)
        self.cards.clear()
        for card in await _cards.waiting(self._desk):
            self._action(card)

    async def apply(self, event: Event) -> None:
        data = event.data
        match event.name:
            case "message.added" | "message.finished":
                await self._message(data)
            case "message.text" if reply := self._replies.get(data["message"]):
                reply.add_text(data["field"], data["offset"], data["text"])
            case "message.step" if reply := self._replies.get(data["message"]):
                reply.add_step(data["step"])
            case "turn.changed":
                self.now = data
            case "queue.added":
                self.queue[data["id"]] = data
            case "queue.removed":
                self.queue.pop(data["id"], None)
            case "queue.held" if data["held_until"] and self.queue:
                self._screen.warn(f"The queue goes on at {local_time(data['held_until'])}.")
            case "action.changed":
                self._action(data)
            case "settings.changed":
                self._adopt(data)
            case "reset":
                await self.load()
            case "connection.lost":
                self.connected = False
                self._screen.warn("The service went away. Waiting for it to come back.")
            case "connection.restored":
                self.connected = True
                self._screen.hint("The service is back.")
            case _:
                pass
        self.cursor = event.cursor

    def _adopt(self, settings: JsonObject) -> None:
        self._show_thinking = self._desk.in_chat and settings["show_thinking"]

    def _wants(self, record: JsonObject) -> bool:
        return self._only_turn in (None, record["turn"])

    async def _message(self, message: JsonObject) -> None:
        if message["id"] in self._printed or not self._wants(message):
            return
        if message["role"] == "assistant":
            if message["id"] not in self._replies:
                self._replies[message["id"]] = Reply(
                    self._answers,
                    self._screen,
                    thinking=self._show_thinking,
                    prefix=self._desk.prefix,
                )
            if message["outcome"] is None:
                self._replies[message["id"]].catch_up(message)
                return
            self._replies[message["id"]].finish(message)
        elif message["role"] != "owner":
            await self._note(message)
        elif self._desk.in_chat:
            self._screen.show(message["text"], style="bold", mark="›")
        self._replies.pop(message["id"], None)
        self._printed.add(message["id"])

    async def _note(self, note: JsonObject) -> None:
        text, in_chat = note["text"], self._desk.in_chat
        hint = "/continue picks it up." if in_chat and note["can_continue"] else ""
        match note["kind"]:
            case "stopped":
                mark, style = "■", "dim"
            case "limit":
                mark, style = "!", "yellow"
                hint = _reset_in_local_time(note)
            case "failed":
                mark, style = "✗", "red"
            case "credential":
                mark, style = "!", "yellow"
                hint = "/retry once you have, or /cancel." if in_chat else ""
            case "secret":
                mark, style = "!", "yellow"
            case "action":
                mark, style, hint = await self._receipt(note["action"])
            case _:
                mark, style = "•", "cyan"
        line = styled((text, style), (f"\n{hint}" if hint else "", "dim"))
        self._screen.show(line, style=style, mark=mark, group=note["id"])
        show_links(self._screen, note, self._desk.prefix, group=note["id"])

    async def _receipt(self, action_id: str) -> tuple[str, str, str]:
        with suppress(*PROBLEMS):
            action = await self._desk.get(item("actions", action_id))
            if action["state"] in ("applied", "undone"):
                return "✓", "green", _cards.undo_hint(self._desk, action)
            if action["state"] in ("failed", "unknown"):
                return "✗", "red", ""
        return "•", "yellow", ""

    def _action(self, action: JsonObject) -> None:
        if action["state"] != "pending":
            self.cards.pop(action["id"], None)
        elif self._wants(action):
            self.cards[action["id"]] = action
            if action["id"] not in self._desk.shown:
                _cards.draw(self._desk, action)


def _reset_in_local_time(note: JsonObject) -> str:
    """Empty if the note has it already: the service's clock is usually the owner's."""
    here = local_time(note["resets_at"]) if note["resets_at"] else ""
    return "" if here[-len("HH:MM") :] in note["text"] else f"It resets at {here}, your time."
