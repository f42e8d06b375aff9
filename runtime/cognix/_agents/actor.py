"""The agents' actor."""

import contextlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, assert_never

import trio
from attrs import Factory, define, evolve, field

from cognix._actors import Mailbox, Request
from cognix._mail.agents import (
    AgentsMail,
    CardsMoved,
    ReviewCopy,
    Start,
    StopAgent,
    Tell,
    TurnStopped,
)
from cognix._mail.gate import GateMail, WithdrawRequests
from cognix._mail.thread import ThreadMail
from cognix._model.errors import CUT_SHORT, RequestError
from cognix._store import agents, messages
from cognix._store.agents import Agent
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix._timeline.draft import Draft
from cognix.plugin import ToolError

from . import records
from .handover import Handover
from .local import LocalAgents
from .run import AgentRun

_RESTARTED = f"{CUT_SHORT} while it was working. Message it to go on."
_STOPPED_TURNS_KEPT = 16


@define
class AgentRunner:
    """The actor that starts and stops coding agents. Each run is a child task."""

    _tasks: trio.Nursery
    _mailbox: Mailbox[AgentsMail]
    _store: Store
    _settings: SettingsTable
    _agents: LocalAgents
    _gate: Mailbox[GateMail]
    _thread: Mailbox[ThreadMail]
    _handover: Handover = field(init=False)
    _runs: dict[str, AgentRun] = Factory(dict)
    _stopped_turns: deque[str] = Factory(lambda: deque(maxlen=_STOPPED_TURNS_KEPT))

    async def run(self) -> None:
        self._handover = Handover(self._store, self._agents, self._gate, self._thread)
        self._recover()
        self._tasks.start_soon(self._tidy)
        async for message in self._mailbox:
            self._handle(message)

    def _recover(self) -> None:
        """No process outlives this actor, so whatever the store shows as running is not."""
        for agent in agents.running(self._store):
            note = messages.get(self._store, agent.message or "")
            assert note
            with self._store.transaction() as tx:
                run = Draft(self._store, note, live=False).finish(tx, completed=False)
                cut = evolve(agent, state="interrupted", reason=_RESTARTED)
                records.end(tx, cut, run, unasked=True)
            self._gate.post(WithdrawRequests(agent.id))

    async def _tidy(self) -> None:
        for folder in await trio.to_thread.run_sync(_with_leftovers, self._agents.home.agents_dir):
            await self._handover.recover(folder.name)
        for agent in agents.with_more_to_come(self._store):
            await self._handover.look(agent.id)

    def _handle(self, message: AgentsMail) -> None:
        match message:
            case Start():
                with _refusing(message):
                    self._start(message.agent, message.agent.task)
                    message.reply.give(None)
            case Tell():
                self._tasks.start_soon(self._tell, message)
            case StopAgent():
                self._tasks.start_soon(self._stop, message)
            case ReviewCopy():
                self._tasks.start_soon(self._review, message)
            case TurnStopped(turn):
                self._stopped_turns.append(turn)
                for run in self._runs.values():
                    if run.agent.turn == turn:
                        run.stop("You stopped the turn that started it.")
            case CardsMoved():
                for agent in agents.with_more_to_come(self._store):
                    if not agent.is_running:
                        self._tasks.start_soon(self._handover.look, agent.id)
            case _:
                assert_never(message)

    def _start(self, agent: Agent, text: str) -> None:
        if agent.turn in self._stopped_turns:
            raise ToolError("The turn was stopped first.")
        self._agents.check_room()
        with self._store.transaction() as tx:
            note = records.begin(tx, agent, text)
        self._runs[agent.id] = AgentRun(
            self._store, self._settings, self._agents, self._handover, self._gate, note, text
        )
        self._tasks.start_soon(self._live, agent.id)

    async def _tell(self, tell: Tell) -> None:
        await self._store.writable()
        while (run := self._runs.get(tell.agent)) and not run.over.is_set():
            if when := run.steer(tell.text):
                tell.reply.give(when)
                return
            await run.over.wait()
            await self._store.writable()
        agent = agents.get(self._store, tell.agent)
        assert agent
        with _refusing(tell):
            self._start(evolve(agent, turn=tell.turn), tell.text)
            tell.reply.give(None)

    async def _live(self, agent_id: str) -> None:
        await self._runs[agent_id].live()
        del self._runs[agent_id]
        await self._handover.look(agent_id)
        await trio.to_thread.run_sync(self._agents.versions.forget_old)

    async def _stop(self, stop: StopAgent) -> None:
        if run := self._runs.get(stop.agent):
            run.stop("You stopped it.")
            await run.over.wait()
        stop.reply.give(None)

    async def _review(self, review: ReviewCopy) -> None:
        with _refusing(review):
            await self._handover.review(review.agent, drop=review.drop)
            review.reply.give(None)
            await self._handover.look(review.agent)


@contextlib.contextmanager
def _refusing(request: Request[Any]) -> Iterator[None]:
    try:
        yield
    except (OSError, RequestError, ToolError) as refusal:
        request.reply.give(refusal if isinstance(refusal, ToolError) else ToolError(str(refusal)))


def _with_leftovers(folder: Path) -> set[Path]:
    return {it.parent for name in ("journal.json", "copy") for it in folder.glob(f"*/{name}")}
