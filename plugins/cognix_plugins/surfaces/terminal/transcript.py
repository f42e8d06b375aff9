"""Turns the thread and its events into lines on a screen, each printed once."""

import asyncio
from contextlib import suppress

from cognix.client import Event, NotRunningError
from cognix.plugin import JsonObject

from .._shared.records import AT_WORK, item
from . import cards
from .desk import Desk
from .gauge import Gauge
from .notes import show_note, show_owners
from .notices import Notices, without_retold
from .reply import Reply
from .runs import Run
from .screen import Screen

_TURN_FIELDS = ("state", "turn", "started_at", "activity")


class Transcript:
    """The whole thread, or with `only_turn` one turn of it, whose answer goes to `answers`."""

    def __init__(
        self, desk: Desk, *, only_turn: str | None = None, answers: Screen | None = None
    ) -> None:
        self.now: JsonObject = dict.fromkeys(_TURN_FIELDS) | {"state": "idle"}
        self.queue: dict[str, JsonObject] = {}
        self.cards: dict[str, JsonObject] = {}
        self.agents: dict[str, JsonObject] = {}
        self.runs: dict[str, Run] = {}
        self.sent: dict[str, str] = {}
        """The text of each of the owner's messages."""
        self.last_reply: JsonObject | None = None
        self.notices = Notices(desk)
        self.gauge = Gauge(desk)
        self.cursor = 0
        self.connected = True
        self._desk = desk
        self._screen = desk.screen
        self._answers = answers or desk.screen
        self._only_turn = only_turn
        self._show_thinking = False
        self._replies: dict[str, Reply] = {}
        self._printed: set[str] = set()
        self._followed: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def verb(self) -> str:
        verbs = [reply.verb for reply in self._replies.values()]
        return self.now["activity"] or (verbs[-1] if verbs else "Working")

    async def load(self, *, limit: int = 50, quietly: bool = False) -> None:
        """Print whatever of the latest messages, the agents at work and the cards is unprinted.

        With `quietly`, the messages of past turns are left out.
        """
        thread = await self._desk.get("/thread", limit=limit)
        self._adopt(await self._desk.get("/settings"))
        self.now = {field: thread[field] for field in _TURN_FIELDS}
        self.queue = {entry["id"]: entry for entry in thread["queue"]}
        self.cursor = thread["cursor"]
        for message in without_retold(thread["messages"]):
            if not quietly or (thread["turn"] and message["turn"] == thread["turn"]):
                await self._message(message)
                self._release_notices()
        if self._only_turn is None:
            await self._load_agents()
            await self.gauge.read(warn=True)
        self.cards.clear()
        for card in await cards.waiting(self._desk):
            self._action(card)

    async def apply(self, event: Event) -> None:
        data = event.data
        match event.name:
            case "message.added" | "message.finished" | "message.changed":
                await self._message(data)
            case "message.text" if growing := self._growing(data["message"]):
                growing.add_text(data["field"], data["offset"], data["text"])
            case "message.step" if growing := self._growing(data["message"]):
                growing.add_step(data["step"])
            case "turn.changed":
                self.now = data
                if data["state"] == "idle":
                    await self._read_context()
            case "context.changed":
                await self._read_context()
            case "queue.added":
                self.queue[data["id"]] = data
            case "queue.removed":
                self.queue.pop(data["id"], None)
            case "queue.held" if data["held_until"] and self.queue:
                self._screen.warn(f"The queue goes on at {self._desk.time(data['held_until'])}.")
            case "action.changed":
                self._action(data)
            case "agent.changed":
                self._agent(data)
            case "settings.changed":
                self._adopt(data)
                await self._desk.read_status()
                await self._read_context()
            case "reset":
                await self.load()
            case "connection.lost":
                self.connected = False
                self._screen.warn("The service went away. Waiting for it to come back.")
            case "connection.restored":
                self.connected = True
                self._screen.hint("The service is back.")
                await self._read_context()
            case _:
                pass
        self._release_notices()
        self.cursor = event.cursor

    def _adopt(self, settings: JsonObject) -> None:
        self._show_thinking = self._desk.in_chat and settings["show_thinking"]

    def _growing(self, message_id: str) -> Reply | None:
        return self._replies.get(message_id) or self.runs.get(message_id)

    def _wants(self, record: JsonObject) -> bool:
        """What an agent does is no part of the turn that started it."""
        return self._only_turn is None or (
            record["turn"] == self._only_turn and not record["agent"]
        )

    async def _message(self, message: JsonObject) -> None:
        key = message["id"]
        if key in self._printed or not self._wants(message):
            return
        if message["role"] == "notice":
            self.notices.hold(message)
            return
        if message["role"] == "assistant" or message["kind"] == "agent":
            growing = self._growing(key) or await self._begin(message)
            if message["outcome"] is None:
                growing.catch_up(message)
                return
            growing.finish(message)
        elif message["kind"] == "agent_ended" and message["agent"] in self._followed:
            pass  # its run has said how it ended
        elif message["role"] == "note":
            await show_note(self._desk, message)
            if message["kind"] == "handoff" and message["outcome"] is None:
                return
        elif self._desk.in_chat:
            show_owners(self._desk, message)
            self.sent[key] = message["text"]
        if message["outcome"]:
            self.last_reply = message
        self._replies.pop(key, None)
        self.runs.pop(key, None)
        self._printed.add(key)

    async def _begin(self, message: JsonObject) -> Reply:
        key, thinking = message["id"], self._show_thinking
        if message["role"] == "assistant":
            prefix = self._desk.prefix
            self._replies[key] = Reply(
                self._answers, self._screen, thinking=thinking, prefix=prefix
            )
            return self._replies[key]
        agent = self.agents.get(message["agent"]) or await self._desk.get(
            item("agents", message["agent"])
        )
        self._followed.add(agent["id"])
        self.runs[key] = Run(self._desk, agent, thinking=thinking)
        return self.runs[key]

    async def _load_agents(self) -> None:
        """A run may have begun long before the latest messages."""
        for agent in (await self._desk.get("/agents"))["agents"]:
            self._agent(agent)
        at_work = [agent["message"] for agent in self.agents.values() if agent["state"] in AT_WORK]
        for key in dict.fromkeys([*self.runs, *at_work]):
            await self._message(await self._desk.get(item("messages", key)))

    def _agent(self, agent: JsonObject) -> None:
        self.agents[agent["id"]] = agent
        for run in self.runs.values():
            if run.agent["id"] == agent["id"]:
                run.agent = agent

    async def _read_context(self) -> None:
        if self._only_turn is None:
            with suppress(NotRunningError):  # it is read again when the service is back
                await self.gauge.read(warn=self.now["state"] == "idle")

    def _release_notices(self) -> None:
        """While a reply is being written, only the status rows tell of them."""
        if self._replies and self.now["state"] == "working":
            return
        if self._timer:
            self._timer.cancel()
        loop = asyncio.get_running_loop()
        due = self.notices.release(loop.time())
        self._timer = None if due is None else loop.call_at(due, self._release_notices)

    def _action(self, action: JsonObject) -> None:
        if action["state"] != "pending":
            self.cards.pop(action["id"], None)
        elif self._wants(action):
            self.cards[action["id"]] = action
            if action["id"] not in self._desk.shown:
                cards.draw(self._desk, action)
