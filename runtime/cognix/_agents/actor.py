"""The actor that runs the agents, each in a child task."""

from collections import deque
from typing import assert_never

import trio
from attrs import evolve

from cognix._errors import CUT_SHORT
from cognix._gate.mail import WithdrawRequests
from cognix._parts import Parts
from cognix._store import agents, messages
from cognix._thread.draft import Draft
from cognix.plugin import ToolError

from . import records
from .mail import AgentsMail, Start, StopAgent, TurnStopped
from .run import Run

_RESTARTED = f"{CUT_SHORT} while it was working. Message it to go on."
_STOPPED_TURNS_KEPT = 16


async def run_agents(parts: Parts) -> None:
    async with trio.open_nursery() as tasks:
        crew = Crew(parts, tasks)
        crew.recover()
        async for message in parts.crew:
            crew.handle(message)


class Crew:
    def __init__(self, parts: Parts, tasks: trio.Nursery) -> None:
        self._parts = parts
        self._store = parts.store
        self._tasks = tasks
        self._runs: dict[str, Run] = {}
        self._stopped_turns = deque[str](maxlen=_STOPPED_TURNS_KEPT)

    def recover(self) -> None:
        """No process outlives this actor, so whatever the store shows as running is not."""
        for agent in agents.running(self._store):
            note = messages.get(self._store, agent.message or "")
            assert note
            with self._store.transaction() as tx:
                run = Draft(self._store, note, live=False).finish(tx, completed=False)
                cut = evolve(agent, state="interrupted", reason=_RESTARTED)
                records.end(tx, cut, run, unasked=True)
            self._parts.gate.overtake(WithdrawRequests(agent.id))

    def handle(self, message: AgentsMail) -> None:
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
        self._parts.agents.check_room(agent.id)
        with self._store.transaction() as tx:
            note = records.begin(tx, agent, start.text)
        self._runs[agent.id] = Run(self._parts, agent.id, note, start.text)
        self._tasks.start_soon(self._live, agent.id)

    async def _live(self, agent_id: str) -> None:
        await self._runs[agent_id].live()
        del self._runs[agent_id]

    async def _stop(self, stop: StopAgent) -> None:
        if run := self._runs.get(stop.agent):
            run.stop("You stopped it.")
            await run.over.wait()
        stop.reply.give(None)
