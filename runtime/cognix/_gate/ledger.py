"""Moves actions through their machine: the commit first, and only then the effect."""

import contextlib
import hashlib
import json
import logging
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import trio
from attrs import evolve

from cognix._convert import dumps
from cognix._errors import describe
from cognix._parts import Parts
from cognix._store import actions, messages
from cognix._store.actions import Action, State
from cognix._thread.sign_in import wanted
from cognix._thread.turn import CardSettled, SignInNeeded
from cognix.plugin import (
    Call,
    CredentialNeeded,
    Json,
    Preview,
    Refused,
    Risk,
    ToolError,
    redact,
)

from . import answers, cards, policy
from .action import Effect, Input, step
from .toolbox import Offered

log = logging.getLogger(__name__)

TOOL_SECONDS = 30.0
BESIDE_LIFE = timedelta(hours=12)
"""How long a card from an automation or an agent waits."""
_LONGEST_SLEEP = 60.0
_STALE = "What it would change is no longer what the card showed."


def digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def target_of(preview: Preview) -> str:
    return digest([preview.before, preview.basis])


def plain(value: Json) -> Json:
    """A plugin's value as it will come back from the store."""
    return json.loads(dumps(value))


def explain(error: Exception) -> str:
    if isinstance(error, trio.TooSlowError):
        return f"It took more than {TOOL_SECONDS:g} seconds."
    return describe(error)


@contextlib.contextmanager
def changing_nothing() -> Iterator[None]:
    """Around a plugin's code that only reads: however it fails, nothing has happened."""
    try:
        with trio.fail_after(TOOL_SECONDS):
            yield
    except ToolError:
        raise
    except Exception as error:
        log.exception("A tool failed")
        raise ToolError(explain(error)) from error


class Ledger:
    def __init__(self, parts: Parts, tasks: trio.Nursery) -> None:
        self._parts = parts
        self._store = parts.store
        self._tasks = tasks
        self._moved = trio.Event()

    def open(self, action: Action, how: Input, fresh: Preview | None = None) -> Action:
        """Record a new action. `fresh` is the preview of one that is applied at once."""
        action = self._move(action, None, how, fresh)
        if action.state is State.PENDING:
            self.watch_expiry(action)
        return action

    def advance(self, action_id: str, happened: Input, **changes: Any) -> Action | None:
        """Move an action on; None if its state does not allow that. No checkpoint: atomic."""
        action = actions.get(self._store, action_id)
        if not action or not step(action.state, happened):
            return None
        return self._move(evolve(action, **changes), action.state, happened)

    async def wait_until_settled(self, action_id: str) -> Action:
        while True:
            action = actions.get(self._store, action_id)
            assert action
            if not action.is_open and action.state is not State.UNDOING:
                return action
            await self._moved.wait()

    def watch_expiry(self, action: Action) -> None:
        self._tasks.start_soon(self._expire, action)

    def seconds_left(self, action: Action) -> float:
        return (action.expires_at - self._store.now()).total_seconds() if action.expires_at else 0

    def pause_for(self, turn: str, error: ToolError) -> None:
        if isinstance(error, CredentialNeeded):
            sign_in = wanted(explain(error), error.files)
            self._parts.thread.overtake(SignInNeeded(turn, sign_in))

    def _move(
        self, action: Action, state: State | None, happened: Input, fresh: Preview | None = None
    ) -> Action:
        transition = step(state, happened)
        assert transition
        action, effects = evolve(action, state=transition[0]), transition[1]
        with self._store.transaction() as tx:
            actions.save(tx, action, cards.card(action))
            if Effect.RECEIPT in effects:
                note = messages.note(tx, "action", cards.receipt(action), action.turn or None)
                links = (action.link,) if action.link else ()
                messages.add(tx, evolve(note, action=action.id, links=links, agent=action.agent))
        self._moved.set()
        self._moved = trio.Event()
        for effect in effects:
            match effect:
                case Effect.EXECUTE:
                    self._tasks.start_soon(self._execute, action, fresh)
                case Effect.REVERT:
                    self._tasks.start_soon(self._revert, action)
                case Effect.RECEIPT:
                    self._parts.thread.overtake(CardSettled(action.turn, action.id))
        return action

    async def _expire(self, action: Action) -> None:
        # In short sleeps, because trio's clock stands still while the machine is suspended.
        while (left := self.seconds_left(action)) > 0:
            with trio.move_on_after(min(left, _LONGEST_SLEEP)):
                await self.wait_until_settled(action.id)
                return
        self.advance(action.id, Input.EXPIRE)

    async def _execute(self, action: Action, fresh: Preview | None) -> None:
        if action.agent:  # the agent does it, once it hears
            self.advance(action.id, Input.SUCCEED)
            return
        try:
            offered = self._parts.toolbox.find(action.tool)
            preview = fresh or await self._check_again(action, offered)
        except ToolError as error:
            self._fail(action, error)
            return
        if not preview or target_of(preview) != action.target:
            self.advance(action.id, Input.GO_STALE, reason=_STALE)
            return
        try:
            with trio.fail_after(TOOL_SECONDS):
                call = Call(
                    plain(action.arguments),
                    preview.before,
                    action.after,
                    action.turn,
                    action.created_at,
                )
                result = await offered.tool.run(call)
            content, undo = plain(answers.bounded(result.content)), plain(result.undo)
        except Exception as error:
            self._fail(action, error)
            return
        # Stored, it would be a leak; redacted, it would be written back. So there is no Undo.
        undo = undo if offered.tool.undo and redact(undo) == undo else None
        reason = "It cannot be undone." if undo is None else None
        self.advance(
            action.id, Input.SUCCEED, result=content, undo=undo, link=result.link, reason=reason
        )

    async def _check_again(self, action: Action, offered: Offered) -> Preview | None:
        """The class, the target and the switches may all have changed while the card waited."""

        def check(risk: Risk) -> None:
            settings = self._parts.settings.current
            if objection := policy.objection(risk, offered.family, action.arguments, settings):
                raise Refused(objection)

        with changing_nothing():
            risk = await offered.classify(plain(action.arguments))
            check(max(risk, action.risk))
            if risk > action.risk or not offered.tool.preview:
                return None
            preview = await offered.tool.preview(plain(action.arguments))
            check(action.risk)
            return preview

    async def _revert(self, action: Action) -> None:
        try:
            undo = self._parts.toolbox.find(action.tool).tool.undo
            if not undo:
                raise ToolError("This tool can no longer undo.")
            with trio.fail_after(TOOL_SECONDS):
                await undo(action.undo)
        except ToolError as error:
            self.advance(action.id, Input.FAIL, reason=f"Undo did not go through. {explain(error)}")
        except Exception as error:
            self._fail(action, error)
        else:
            self.advance(action.id, Input.SUCCEED, undo=None, reason=None, link=None)

    def _fail(self, action: Action, error: Exception) -> None:
        if isinstance(error, Refused):
            self.advance(action.id, Input.REFUSE, reason=explain(error), link=error.screen)
        elif isinstance(error, ToolError):
            self.pause_for(action.turn, error)
            self.advance(action.id, Input.FAIL, reason=explain(error))
        else:
            log.error("%s may or may not have happened", action.id, exc_info=error)
            reason = f"{explain(error)} Check whether it happened; it will not be tried again."
            self.advance(action.id, Input.LOSE_TRACK, reason=reason)
