"""Turns the thread and its events into lines on a screen, each printed once."""

import asyncio
from contextlib import suppress

from cognix.client import Agent, Card, Event, Message, Mirror, NotRunningError, TurnStatus
from cognix.plugin import JsonObject

from .._shared.api import is_edits
from .._shared.runs import is_routine
from . import cards
from .meter import ContextMeter
from .notes import show_note, show_question
from .notices import Notices, without_retold
from .reply import AgentOutput, Reply
from .screen import Screen
from .terminal import Terminal


class Transcript:
    """Prints the whole thread or, with `only_turn`, one turn, whose answer goes to `answers`."""

    def __init__(
        self, term: Terminal, *, only_turn: str | None = None, answers: Screen | None = None
    ) -> None:
        self.mirror = Mirror()
        self.agents: dict[str, Agent] = {}
        self.runs: dict[str, AgentOutput] = {}
        self.sent: dict[str, str] = {}
        """The text of each of the owner's messages."""
        self.last_reply: Message | None = None
        self.notices = Notices(term)
        self.meter = ContextMeter(term)
        self.cursor = 0
        """All events up to this one have been printed."""
        self.connected = True
        self._term = term
        self._screen = term.screen
        self._answers = answers or term.screen
        self._only_turn = only_turn
        self._show_thinking = False
        self._replies: dict[str, Reply] = {}
        self._printed: set[str] = set()
        self._followed: set[str] = set()
        self._told: set[str] = set()
        """The agents' actions that have had a receipt."""
        self._after_run: list[Message] = []
        """Receipts of edits, which wait until their run's answer is printed."""
        self._timer: asyncio.TimerHandle | None = None

    @property
    def cards(self) -> dict[str, Card]:
        return {key: card for key, card in self.mirror.cards.items() if self._wants(card)}

    @property
    def handles(self) -> set[str]:
        """What the owner can type for the cards that wait."""
        return {*map(self._term.handle, self.cards.values())}

    @property
    def verb(self) -> str:
        verbs = [reply.verb for reply in self._replies.values()]
        return self.mirror.status.activity or (verbs[-1] if verbs else "Working")

    async def load(self, *, limit: int = 50, quietly: bool = False) -> None:
        """Print whatever of the latest messages, the agents at work and the cards is unprinted.

        With `quietly`, the messages of past turns are left out.
        """
        thread = await self._term.load(self.mirror, limit)
        self._adopt(await self._term.get("/settings"))
        for message in without_retold(thread.messages):
            if not quietly or (thread.turn and message.turn == thread.turn):
                await self._message(message)
                self._release_notices()
        if self._only_turn is None:
            await self._load_agents()
            await self.meter.read(warn=True)
        for card in self.cards.values():
            self._card(card)
        self.cursor = thread.cursor

    async def apply(self, event: Event) -> None:
        match record := self.mirror.apply(event):
            case Message(kind="resumed"):
                pass  # printed as it came, the reply is already below the sign-in
            case Message():
                await self._message(record)
            case Card():
                self._card(record)
            case Agent():
                self._agent(record)
            case TurnStatus(state="idle"):
                await self._read_context()
            case _:
                await self._other_event(event.name, event.data)
        self._release_notices()
        self.cursor = self.mirror.cursor

    async def _other_event(self, name: str, data: JsonObject) -> None:
        match name:
            case "context.changed":
                await self._read_context()
            case "queue.held" if data["held_until"] and self.mirror.queue:
                when = self._term.time(data["held_until"])
                self._screen.warn(f"The queue goes on at {when}. /retry in the chat tries it now.")
            case "settings.changed":
                self._adopt(data)
                await self._term.read_status()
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

    def _adopt(self, settings: JsonObject) -> None:
        self._show_thinking = self._term.in_chat and settings["show_thinking"]

    def _wants(self, record: Message | Card) -> bool:
        """Whether to print this. An agent's work is no part of the turn that started it."""
        return self._only_turn is None or (record.turn == self._only_turn and not record.agent)

    async def _message(self, message: Message) -> None:
        key = message.id
        if key in self._printed or not self._wants(message):
            return
        if message.notice:
            self.notices.hold(key, message.notice)
            return
        if message.role == "assistant" or message.kind == "agent":
            reply = self._replies.get(key) or self.runs.get(key) or await self._begin(message)
            reply.update(message)
            if message.is_running:
                return
        elif message.kind == "agent_ended" and message.agent in self._followed:
            pass  # its run has said how it ended
        elif message.kind == "action" and message.agent in self._followed:
            await self._receipt(message)
        elif message.role == "note":
            await show_note(self._term, message)
            if message.is_running:
                return
        elif self._term.in_chat:
            show_question(self._term, message)
            self.sent[key] = message.text
        else:
            for file in message.files:
                if file.note:
                    self._screen.warn(f"{file.name}: {file.note}")
        if message.outcome:
            self.last_reply = message
        self._replies.pop(key, None)
        self._printed.add(key)
        if self.runs.pop(key, None):
            held, self._after_run = self._after_run, []
            for note in held:
                await self._receipt(note)
            for card in self.cards.values():
                if card.agent == message.agent and self.cursor:  # `load` draws them last
                    self._card(card)

    async def _receipt(self, note: Message) -> None:
        """A request's is one word inside its run. That of edits made in place lists the files."""
        card, run = await self._term.card(note.action or ""), self._run_of(note.agent)
        if is_edits(card) and run and card.state == "applied":
            self._after_run.append(note)
            return
        is_first = card.id not in self._told
        self._told.add(card.id)
        if is_edits(card) and is_first and card.can_undo and card.id not in self._term.shown:
            cards.draw(self._term, card)
        elif is_edits(card) or not is_routine(card):
            await show_note(self._term, note)
        elif run and is_first:
            why = f": {card.reason}" if card.state == "denied" and card.reason else ""
            run.remark(note.text.partition(":")[0] + why)

    def _run_of(self, agent_id: str | None) -> AgentOutput | None:
        return next((run for run in self.runs.values() if run.agent.id == agent_id), None)

    async def _begin(self, message: Message) -> Reply:
        key, thinking = message.id, self._show_thinking
        if not message.agent:
            reply = Reply(self._answers, self._screen, thinking=thinking, prefix=self._term.prefix)
            self._replies[key] = reply
            return reply
        agent = self.agents.get(message.agent) or await self._term.agent(message.agent)
        self._agent(agent)
        self._followed.add(agent.id)
        self.runs[key] = AgentOutput(self._term, agent, thinking=thinking)
        if agent.follow_up and agent.message == key:
            self.runs[key].remark(f"Then Cognix goes on with: {agent.follow_up}")
        return self.runs[key]

    async def _load_agents(self) -> None:
        """Read the agents, and follow each run that began before the latest messages."""
        for agent in await self._term.agents():
            self._agent(agent)
            if agent.is_running and agent.message and agent.message not in self.runs:
                await self._message(self.mirror.add(await self._term.message(agent.message)))

    def _agent(self, agent: Agent) -> None:
        self.agents[agent.id] = agent
        self._term.names[agent.id] = agent.name
        for run in self.runs.values():
            if run.agent.id == agent.id:
                run.agent = agent

    async def _read_context(self) -> None:
        if self._only_turn is None:
            with suppress(NotRunningError):  # it is read again when the service is back
                await self.meter.read(warn=self.mirror.status.state == "idle")

    def _release_notices(self) -> None:
        """Print the notices that are due, unless a reply is being written."""
        if self._replies and self.mirror.status.state == "working":
            return
        if self._timer:
            self._timer.cancel()
        loop = asyncio.get_running_loop()
        due = self.notices.release(loop.time())
        self._timer = None if due is None else loop.call_at(due, self._release_notices)

    def _card(self, card: Card) -> None:
        if is_edits(card) and self._run_of(card.agent):
            return  # until its run's answer is printed
        if card.id in self.cards and card.id not in self._term.shown:
            cards.draw(self._term, card)
