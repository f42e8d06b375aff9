"""Brings a run's edits to the owner, and sees to its copy and its follow-up afterwards.

Each step goes by what the store and the disk hold, so one that a crash cut short is taken again.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import trio
from attrs import Factory, define, evolve

from cognix._actors import Mailbox
from cognix._mail.gate import GateMail, ShowEdits, WithdrawEdits
from cognix._mail.thread import Review, ThreadMail
from cognix._model.errors import RequestError
from cognix._store import actions, agents, plans
from cognix._store.actions import Action, State
from cognix._store.agents import Agent
from cognix._store.database import Store, new_id
from cognix.plugin import ToolError

from . import records
from .copies import Copy
from .file_diffs import with_diffs
from .journal import Journal
from .local import LocalAgents

log = logging.getLogger(__name__)

_NAMED = 20


@define
class Handover:
    _store: Store
    _local: LocalAgents
    _gate: Mailbox[GateMail]
    _thread: Mailbox[ThreadMail]
    _locks: defaultdict[str, trio.Lock] = Factory(lambda: defaultdict(trio.Lock))

    def journal(self, agent_id: str) -> Journal:
        return Journal.of(self._local.home.agents_dir / agent_id, self._local.versions)

    def copy(self, agent: Agent) -> Copy:
        place = self._local.home.agents_dir / agent.id / "copy"
        return Copy(Path(agent.folder), place, self._local.versions)

    async def before_run(self, agent_id: str) -> str:
        """Ready its copy, if it works on one. Gives what it must know of its earlier edits."""
        async with self._locks[agent_id]:
            await self._record(agent_id)
            if self._agent(agent_id).copy:
                await WithdrawEdits(agent_id).ask(self._gate)
                await self._follow_decision(agent_id)
            agent = self._agent(agent_id)
            news, copy = "" if agent.copy else self._not_kept(agent), self.copy(agent)
            if agent.on_copy and not (agent.copy and copy.root.is_dir()):
                await trio.to_thread.run_sync(copy.make, self._env(agent))
            await self._change(agent_id, edits=None, copy=str(copy.root) if agent.on_copy else None)
            return news

    async def after_run(self, agent_id: str) -> None:
        """Raises `OSError` or `RequestError`, and can then be called again."""
        async with self._locks[agent_id]:
            await self._record(agent_id)
            if (agent := self._agent(agent_id)).copy:
                await self._offer(agent_id)
            elif agent.on_copy:  # there may be a part of one
                await self._remove_copy(agent_id)

    async def recover(self, agent_id: str) -> None:
        async with self._locks[agent_id]:
            if not (agent := agents.get(self._store, agent_id)) or agent.is_running:
                return
            try:
                await self._record(agent_id)
                if not agent.copy:
                    await trio.to_thread.run_sync(self.copy(agent).remove)
                elif not agent.edits:
                    await self._offer(agent_id)
            except (OSError, RequestError):
                log.exception("The edits of an agent could not be shown")
        await self.look(agent_id)

    async def look(self, agent_id: str) -> None:
        """Act on what has become of its card. One that went stale is drawn again."""
        async with self._locks[agent_id]:
            if self._agent(agent_id).is_running:
                return
            card = await self._follow_decision(agent_id)
            if card and card.state in (State.STALE, State.FAILED):
                try:
                    await self._offer(agent_id)
                except (OSError, RequestError):
                    log.exception("The edits of an agent could not be shown")
            await self._store.writable()
            if (agent := self._agent(agent_id)).state == "finished" and not agent.copy:
                self._follow_up(agent)

    async def review(self, agent_id: str, *, drop: bool) -> None:
        """Show the card for its copy again, or drop that copy."""
        async with self._locks[agent_id]:
            if (agent := self._agent(agent_id)).is_running or not agent.copy:
                raise ToolError("It is running." if agent.is_running else "It has no copy.")
            card = actions.get(self._store, agent.edits or "")
            if drop:
                await WithdrawEdits(agent_id).ask(self._gate)
                await self._remove_copy(agent_id, follow_up=None)
            elif not (card and card.is_open):
                await self._offer(agent_id)

    async def _record(self, agent_id: str) -> None:
        journal, agent = self.journal(agent_id), self._agent(agent_id)
        if not journal.notes.entries:
            return
        if changes := await trio.to_thread.run_sync(journal.changes):
            shown = await trio.to_thread.run_sync(
                with_diffs, changes, self._local.versions, Path(agent.folder), self._env(agent)
            )
            ran = _commands(journal.notes.commands)
            note = ran and f"Undo cannot take back what {ran} did."
            edits = ShowEdits(
                id=journal.notes.action, agent=agent, changes=shown, on_copy=False, note=note
            )
            await edits.ask(self._gate)
            if not agent.copy:
                await self._change(agent_id, edits=edits.id)
        journal.discard()

    async def _offer(self, agent_id: str) -> None:
        agent = self._agent(agent_id)
        copy, env = self.copy(agent), self._env(agent)
        if not (
            copy.root.is_dir() and (changes := await trio.to_thread.run_sync(copy.changes, env))
        ):
            await self._remove_copy(agent_id)
            return
        shown = await trio.to_thread.run_sync(
            with_diffs, changes, self._local.versions, copy.folder, env
        )
        ran = _commands(copy.notes.commands)
        note = ran and (
            f"Of what {ran} did, commits and ignored files are not applied, and effects outside "
            "the copy cannot be undone."
        )
        edits = ShowEdits(id=new_id("a"), agent=agent, changes=shown, on_copy=True, note=note)
        await edits.ask(self._gate)
        await self._change(agent_id, edits=edits.id)

    async def _follow_decision(self, agent_id: str) -> Action | None:
        """Remove a copy that was applied or dropped. Gives the card of one that stays."""
        agent = self._agent(agent_id)
        if not (agent.copy and (card := actions.get(self._store, agent.edits or ""))):
            return None
        if card.state is State.APPLIED:
            await self._remove_copy(agent_id)
        elif card.state in (State.DENIED, State.UNDONE):
            await self._remove_copy(agent_id, follow_up=None)
        else:
            return card
        return None

    async def _remove_copy(self, agent_id: str, **changes: Any) -> None:
        await self._change(agent_id, copy=None, **changes)
        await trio.to_thread.run_sync(self.copy(self._agent(agent_id)).remove)

    def _follow_up(self, agent: Agent) -> None:
        if agent.follow_up:
            with self._store.transaction() as tx:
                records.follow_up(tx, agent, self._not_kept(agent))
            self._thread.nudge(Review())

    def _not_kept(self, agent: Agent) -> str:
        if not (card := actions.get(self._store, agent.edits or "")):
            return ""
        steps = plans.shown(self._store, card.id)
        lost = [it.title for it in steps if it.state != State.APPLIED]
        if steps and not lost:
            return ""
        which = "; ".join(lost[:_NAMED]) + "; and more" * (len(lost) > _NAMED) or "all"
        why = f" The owner says: {card.reason}" if card.state is State.DENIED else ""
        return f"These earlier edits are not in the project: {which}.{why * bool(card.reason)}"

    def _env(self, agent: Agent) -> Mapping[str, str]:
        try:
            return self._local.cli(agent.cli).env
        except ToolError:  # its edits outlast its CLI
            return os.environ

    def _agent(self, agent_id: str) -> Agent:
        agent = agents.get(self._store, agent_id)
        assert agent
        return agent

    async def _change(self, agent_id: str, **changes: Any) -> None:
        await self._store.writable()
        agent = self._agent(agent_id)
        if (changed := evolve(agent, **changes)) != agent:
            with self._store.transaction() as tx:
                agents.save(tx, changed)


def _commands(number: int) -> str:
    return "" if not number else "its command" if number == 1 else f"its {number} commands"
