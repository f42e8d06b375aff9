"""Carries out an action or its Undo, and tells the log what really happened."""

import contextlib
import sqlite3
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import trio
from attrs import define

from cognix._actors import Mailbox
from cognix._hosts.sharing import Sharing
from cognix._mail.thread import ThreadMail
from cognix._store import actions
from cognix._store.actions import Action
from cognix._store.database import Store
from cognix.plugin import Conflict, OutcomeUnknown, Preview, Refused, ToolError

from . import drawing, targets
from .action import Input, Outcome
from .action_log import ActionLog
from .reach import Reach, Stale, changing_nothing, doubt, explain, over, pause_for, preview_of

_OTHER_CARDS_SECONDS = 3.0


def outcome_of(error: Exception) -> Outcome:
    """How a call ends that has raised this."""
    match error:
        case Stale():
            return Input.GO_STALE, {"reason": str(error)}
        case Refused():
            return Input.REFUSE, {"reason": explain(error), "link": error.screen}
        case ToolError():
            return Input.FAIL, {"reason": explain(error)}
        case OutcomeUnknown(answered=True):
            reason = f"{explain(error)} It does not say whether it changed anything first."
            return Input.LOSE_TRACK, {"reason": reason, "answered": True}
        case _:
            return Input.LOSE_TRACK, {"reason": doubt(error)}


@define
class Execution:
    """One effect of an action whose intent is already saved."""

    _store: Store
    _reach: Reach
    _card_life: timedelta
    _thread: Mailbox[ThreadMail]
    _sharing: Sharing
    _log: ActionLog
    _action: Action

    async def execute(self, fresh: Preview | None) -> None:
        """`fresh` is the preview of a call that needed no card, and so needs no second look."""
        try:
            await self._store.writable()
            if self._action.is_request:  # the agent does it, once it hears
                staleness = self._log.staleness.get(self._action.id)
                if staleness and (reason := await staleness()):
                    raise Stale(reason)
                await self._conclude(Input.SUCCEED)
            elif self._action.undoes:
                await self._undo_as_confirmed(self._action.undoes)
            elif fresh:
                await self._call(fresh)
            else:
                await self._call_as_confirmed()
        except Exception as error:
            pause_for(self._thread, self._action.turn, error, self._action.host)
            happened, changes = outcome_of(error)
            await self._conclude(happened, **changes)

    async def revert(self) -> None:
        action = self._action
        try:
            await self._store.writable()
            if preview := await self._reach.preview_undo(action):
                await self._ask(preview)
            else:
                await self._reach.undo(action)
                await self._conclude(Input.SUCCEED, undo=None, reason=None, link=None)
        except ToolError as error:
            await self._conclude(Input.FAIL, reason=f"Undo did not go through. {explain(error)}")
        except Exception as error:
            await self._conclude(Input.LOSE_TRACK, reason=doubt(error))

    async def _call_as_confirmed(self) -> None:
        """The cards of one turn are one job, so what this one does spoils none of the others.

        Those that are fresh just before it runs are drawn again just after.
        """
        async with self._log.one_at_a_time(self._action.turn):
            self._action = actions.get(self._store, self._action.id) or self._action
            others = actions.of_turn(self._store, self._action.turn)
            waiting = [it for it in others if it.is_open and it.expires_at and it.subject]
            previews = await self._previews([it for it in waiting if it.id != self._action.id])
            fresh = [it for it, now in previews if not targets.staleness(it, now)]
            await self._call(await self._reach.check_again(self._action))
            for card, now in await self._previews(fresh):
                with contextlib.suppress(sqlite3.OperationalError):  # it would only go stale
                    self._log.redraw(card.id, **targets.with_subject(card, now))

    async def _previews(self, cards: Sequence[Action]) -> list[tuple[Action, Preview]]:
        """Each card whose target can be read in good time, with that as it is now."""
        found = []

        async def read(card: Action) -> None:
            with contextlib.suppress(ToolError):
                tool = self._reach.offered(card).tool
                found.append((card, await preview_of(tool, card.risk, card.arguments)))

        with trio.move_on_after(_OTHER_CARDS_SECONDS):
            async with trio.open_nursery() as tasks:
                for card in cards:
                    tasks.start_soon(read, card)
        return found

    async def _call(self, preview: Preview) -> None:
        _, changes = await self._reach.call(self._action, preview)
        await self._conclude(Input.SUCCEED, **changes)

    async def _ask(self, preview: Preview) -> None:
        """Raise the card of an Undo. That puts this action back to `applied`."""
        action, now, life = self._action, self._store.now(), self._card_life
        words = self._sharing.titled(action.host, preview.title)
        card = await over(preview, lambda: drawing.of_undo(action, preview, words, now, life))
        await self._store.writable()
        with changing_nothing():
            self._log.open(card, Input.ASK)

    async def _undo_as_confirmed(self, action_id: str) -> None:
        undone = actions.get(self._store, action_id)
        assert undone
        try:
            await self._reach.undo(undone, self._action)
        except Conflict as conflict:
            raise Stale(explain(conflict)) from None
        await self._conclude(Input.SUCCEED)

    async def _conclude(self, happened: Input, **changes: Any) -> None:
        await self._log.conclude(self._action.id, happened, **changes)
