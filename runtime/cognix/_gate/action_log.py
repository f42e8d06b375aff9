"""Moves actions through their machine: the commit first, and only then the effect."""

import logging
import sqlite3
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from datetime import timedelta
from typing import Any, Protocol
from weakref import WeakValueDictionary

import trio
from attrs import Factory, define, evolve

from cognix._actors import Mailbox
from cognix._mail.thread import ThreadMail
from cognix._store import actions, messages, plans
from cognix._store.actions import Action, Plan, State
from cognix._store.database import Store, Transaction
from cognix._timeline import cards
from cognix._timeline.turn import CardSettled
from cognix.plugin import Preview

from .action import Effect, Input, Outcome, step

log = logging.getLogger(__name__)

BESIDE_LIFE = timedelta(hours=12)
"""How long a card from an automation or an agent waits."""
_LONGEST_SLEEP = 60.0
_RETRY_SECONDS = 0.5


class Effects(Protocol):
    """What carries out one action. Each method ends by telling the log how it went."""

    async def execute(self, fresh: Preview | None) -> None: ...

    async def revert(self) -> None: ...


@define
class ActionLog:
    """The one way to open an action or move it on, and to wait until it has settled."""

    _tasks: trio.Nursery
    _store: Store
    _thread: Mailbox[ThreadMail]
    _unsaved: dict[str, Outcome]
    _effects: Callable[["ActionLog", Action], Effects]
    _turn_locks: WeakValueDictionary[str, trio.StrictFIFOLock] = Factory(WeakValueDictionary)
    _moved: trio.Event = Factory(trio.Event)
    staleness: dict[str, Callable[[], Awaitable[str | None]]] = Factory(dict)
    """By its action, how to tell whether an agent's waiting request has gone stale."""
    halted: set[str] = Factory(set)
    """The plans that are to stop before their next step."""

    def open(
        self,
        action: Action,
        how: Input,
        fresh: Preview | None = None,
        steps: Sequence[plans.Row] = (),
    ) -> Action:
        """Record a new action. `fresh` is the preview of one that is applied at once."""
        action = self._move(action, None, how, fresh, steps=steps)
        if action.state is State.PENDING:
            self.watch_expiry(action)
        return action

    def advance(
        self, action_id: str, happened: Input, *, skip: Collection[int] = (), **changes: Any
    ) -> Action | None:
        """Move an action on; None if its state does not allow that. No checkpoint: atomic."""
        action = actions.get(self._store, action_id)
        if not action or not step(state := _standing(action, happened), happened):
            return None
        return self._move(evolve(action, **changes), state, happened, skip=skip)

    async def conclude(self, action_id: str, happened: Input, **changes: Any) -> None:
        """As `advance`, for what has already happened: a lock or a full disk only delays it."""
        self._unsaved[action_id] = happened, changes
        await self._insist(self.save_outcomes)

    async def save_step(self, plan: Action, position: int, step: Action, so_far: Plan) -> None:
        """Save a step's intent, which is synced, or its outcome, which the next intent syncs."""
        shown = cards.plan_step(step)
        event = {"id": plan.id, "step": position, "state": step.state, "reason": shown.reason}

        def save() -> None:
            is_intent = step.state in (State.RUNNING, State.UNDOING)
            with self._store.transaction(durable=is_intent) as tx:
                plans.save(tx, plan.id, position, step, shown)
                tx.emit("action.step", event | {"progress": cards.progress(plan.state, so_far)})

        await self._insist(save)

    async def _insist(self, save: Callable[[], None]) -> None:
        while True:
            await self._store.writable()
            try:
                return save()
            except sqlite3.OperationalError as error:
                log.debug("An outcome is not saved yet: %s", error)
                await trio.sleep(_RETRY_SECONDS)

    def save_outcomes(self) -> None:
        for action_id, (happened, changes) in list(self._unsaved.items()):
            self.advance(action_id, happened, **changes)
            del self._unsaved[action_id]

    def redraw(self, action_id: str, **changes: Any) -> None:
        """Change what the card of an action shows, unless that has ended meanwhile."""
        action = actions.get(self._store, action_id)
        if action and action.is_open and (redrawn := evolve(action, **changes)) != action:
            with self._store.transaction() as tx:
                actions.save(tx, redrawn, cards.card(tx, redrawn))

    def one_at_a_time(self, turn: str) -> trio.StrictFIFOLock:
        """The lock under which a turn's confirmed cards run."""
        return self._turn_locks.setdefault(turn, trio.StrictFIFOLock())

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

    def _move(
        self,
        action: Action,
        state: State | None,
        happened: Input,
        fresh: Preview | None = None,
        *,
        steps: Sequence[plans.Row] = (),
        skip: Collection[int] = (),
    ) -> Action:
        self.halted.discard(action.id)
        with self._store.transaction() as tx:
            plans.add(tx, action.id, steps)
            if skip:
                plans.skip(tx, action.id, skip)
            action, effects = record(self._store, tx, action, state, happened)
        self._moved.set()
        self._moved = trio.Event()
        for effect in effects:
            match effect:
                case Effect.EXECUTE:
                    self._tasks.start_soon(self._effects(self, action).execute, fresh)
                case Effect.REVERT:
                    self._tasks.start_soon(self._effects(self, action).revert)
                case Effect.RECEIPT:
                    self._thread.post(CardSettled(action.turn, action.id))
        return action

    async def _expire(self, action: Action) -> None:
        # In short sleeps, because trio's clock stands still while the machine is suspended.
        while (left := self.seconds_left(action)) > 0:
            with trio.move_on_after(min(left, _LONGEST_SLEEP)):
                await self.wait_until_settled(action.id)
                return
        await self._store.writable()
        self.advance(action.id, Input.EXPIRE)


def rows_of(steps: Iterable[Action]) -> list[plans.Row]:
    """A plan's steps, for `ActionLog.open`. No I/O."""
    return [plans.Row.of(it, cards.plan_step(it)) for it in steps]


def record(
    store: Store, tx: Transaction, action: Action, state: State | None, happened: Input
) -> tuple[Action, tuple[Effect, ...]]:
    """Write one step of an action with its receipt, and give the effects that are to follow."""
    transition = step(state, happened)
    assert transition
    was, action, effects = action.state, evolve(action, state=transition[0]), transition[1]
    if Effect.RECEIPT in effects:
        action = evolve(action, settled_at=tx.now)
    if action.plan:
        action = _with_its_steps(tx, action, action.plan, was)
    actions.save(tx, action, cards.card(tx, action))
    is_told_by_the_undone = action.undoes and action.state is State.APPLIED
    if Effect.RECEIPT in effects and not is_told_by_the_undone:
        about = {"action": action.id, "agent": action.agent}
        links = (action.link,) if action.link else ()
        messages.add_note(
            tx, "action", cards.receipt(action), action.turn or None, links=links, **about
        )
    if action.undoes and (undone := actions.get(store, action.undoes)):
        _follow(store, tx, undone, action)
    return action, effects


def _standing(action: Action, happened: Input) -> State:
    """The state from which the machine moves it."""
    can_undo = happened is Input.UNDO and evolve(action, undo_card=None).can_undo
    return State.APPLIED if can_undo else action.state


def _with_its_steps(tx: Transaction, action: Action, plan: Plan, was: State) -> Action:
    """A plan's action, which has just left the state `was`, in line with its steps."""
    if action.state is State.UNDOING:
        plan = evolve(plan, rests_at=was)
    elif not action.is_open:
        plans.close(tx, action.id)
        if was is State.UNDOING and action.state is State.APPLIED:
            action = evolve(action, state=plan.rests_at)
    plan = plans.tally(tx, action, plan)
    return evolve(action, plan=plan, undo=True if plan.undoable and not action.is_open else None)


def _follow(store: Store, tx: Transaction, undone: Action, card: Action) -> None:
    """An action whose Undo raised a card moves with that card, in the same transaction."""
    undone = evolve(undone, undo_card=card.id if card.is_open else None)
    match card.state:
        case State.PENDING:
            record(store, tx, undone, undone.state, Input.ASK)
        case State.RUNNING:  # the card's own effect does the reverting
            record(store, tx, evolve(undone, surface=card.surface), State.APPLIED, Input.UNDO)
        case State.APPLIED:
            undone = evolve(undone, undo=None, reason=card.reason, link=None)
            record(store, tx, undone, undone.state, Input.SUCCEED)
        case State.UNKNOWN:
            record(store, tx, evolve(undone, reason=card.reason), undone.state, Input.LOSE_TRACK)
        case _ if undone.state is State.UNDOING:
            record(store, tx, undone, undone.state, Input.FAIL)
        case _:
            actions.save(tx, undone, cards.card(tx, undone))
