"""The agents' actor."""

from collections import deque
from typing import assert_never

import trio
from attrs import Factory, define, evolve

from cognix._actors import Mailbox
from cognix._mail.agents import AgentsMail, Start, StopAgent, TurnStopped
from cognix._mail.gate import GateMail, WithdrawRequests
from cognix._model.errors import CUT_SHORT
from cognix._store import agents, messages
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix._timeline.draft import Draft
from cognix.plugin import ToolError

from . import records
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
    _runs: dict[str, AgentRun] = Factory(dict)
    _stopped_turns: deque[str] = Factory(lambda: deque(maxlen=_STOPPED_TURNS_KEPT))

    async def run(self) -> None:
        self._recover()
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

    def _handle(self, message: AgentsMail) -> None:
        match message:
            case Start():
                try:
                    self._start(message)
                except ToolError as refusal:
                    message.reply.give(refusal)
                message.reply.give(None)
            case StopAgent():
                self._tasks.start_soon(self._stop, message)
            case TurnStopped(turn):
                self._stopped_turns.append(turn)
                for run in self._runs.values():
                    if run.agent.turn == turn:
                        run.stop("You stopped the turn that started it.")
            case _:
                assert_never(message)

    def _start(self, start: Start) -> None:
        agent = start.agent
        if agent.turn in self._stopped_turns:
            raise ToolError("The turn was stopped first.")
        self._agents.check_room(agent.id)
        with self._store.transaction() as tx:
            note = records.begin(tx, agent, start.text)
        self._runs[agent.id] = AgentRun(
            self._store, self._settings, self._agents, self._gate, agent.id, note, start.text
        )
        self._tasks.start_soon(self._live, agent.id)

    async def _live(self, agent_id: str) -> None:
        await self._runs[agent_id].live()
        del self._runs[agent_id]

    async def _stop(self, stop: StopAgent) -> None:
        if run := self._runs.get(stop.agent):
            run.stop("You stopped it.")
            await run.over.wait()
        stop.reply.give(None)
