"""Runs a confirmed plan step by step, or takes back what ran of one."""

import contextlib
from collections.abc import Mapping
from datetime import timedelta
from functools import partial

from attrs import define, evolve, field

from cognix._actors import Mailbox
from cognix._hosts.sharing import Sharing
from cognix._mail.thread import ThreadMail
from cognix._store import actions, plans
from cognix._store.actions import Action, Plan, State
from cognix._store.database import Store
from cognix.plugin import Json, Preview, Result, ToolError, off_the_loop

from . import drawing
from .action import Input, Outcome
from .action import step as transition
from .action_log import ActionLog, rows_of
from .drawing import Drawn
from .own_writes import OwnWrites, state_of
from .reach import (
    Reach,
    Stale,
    changing_nothing,
    doubt,
    explain,
    look_at_each,
    over,
    pause_for,
    preview_of,
)
from .running import outcome_of

_NAMED = 5
_STOPPED = "You stopped it."


class _Halted(ToolError):
    pass


@define
class PlanExecution:
    """One effect of a plan whose intent is saved. Each step saves its own before it runs."""

    _store: Store
    _reach: Reach
    _card_life: timedelta
    _thread: Mailbox[ThreadMail]
    _sharing: Sharing
    _log: ActionLog
    _action: Action
    _own: OwnWrites = field(init=False, factory=OwnWrites)
    _so_far: Plan = field(init=False)

    async def execute(self, fresh: Preview | None) -> None:
        await self._conclude(
            await (self._undo_as_confirmed() if self._action.undoes else self._run())
        )

    async def revert(self) -> None:
        """Ask once for all the steps whose Undo must ask. If none must, take them all back."""
        steps = await self._to_undo(self._action)
        found, _ = await look_at_each(steps, self._undo_card)
        if not (asking := [it for it in reversed(found.values()) if it]):
            await self._conclude(await self._take_back(self._action, {}))
            return
        action, now = self._action, self._store.now()
        draft = drawing.of_undo(action, Preview(title=""), "", now, self._card_life)
        card = drawing.of_plans_undo(draft, action, list(steps.values()), asking)
        rows = await off_the_loop(len(asking) * 1000, rows_of, [it.step for it in asking])
        try:
            await self._store.writable()
            with changing_nothing():
                self._log.open(card, Input.ASK, steps=rows)
        except ToolError as error:
            await self._conclude((Input.FAIL, {"reason": explain(error)}))

    async def _run(self) -> Outcome:
        action = self._action
        assert action.plan
        self._so_far = action.plan
        async with self._log.one_at_a_time(action.turn):
            steps = await plans.in_state_apart(self._store, action.id, State.PENDING)
            checked, fault = await look_at_each(steps, self._check_first)
            if fault:
                return await self._stop_at(fault[0], steps[fault[0]], fault[1])
            noted, last, unfinished = [], max(steps), False
            for position, step in steps.items():
                try:
                    step = await self._run_step(position, step, checked.pop(position), last)
                except Exception as error:
                    return await self._stop_at(position, step, error)
                if step.reason:
                    noted.append((position, step, step.reason))
                unfinished |= step.unfinished
        return Input.SUCCEED, {"reason": _listed(noted) or None, "unfinished": unfinished}

    async def _check_first(self, step: Action) -> Preview:
        self._check_halted()
        return await self._reach.check_again(step)

    async def _run_step(self, position: int, step: Action, checked: Preview, last: int) -> Action:
        self._check_halted()
        preview = await self._reach.check_again(step, partial(self._own.explain, checked))
        self._check_halted()
        await self._save(self._action, position, evolve(step, state=State.RUNNING))
        result, changes = await self._reach.call(step, preview)
        self._so_far = evolve(self._so_far, applied=self._so_far.applied + 1)
        step = evolve(step, state=State.APPLIED, **changes)
        await self._save(self._action, position, step)
        if position != last:
            with contextlib.suppress(ToolError):  # nothing is excused then
                left = await self._as_left(step, result)
                await over(preview, lambda: self._own.learn(state_of(preview), left))
        return step

    async def _as_left(self, step: Action, result: Result) -> Json:
        if result.subject is not None:
            return result.subject
        return state_of(await preview_of(self._reach.offered(step).tool, step.risk, step.arguments))

    async def _stop_at(self, position: int, step: Action, error: Exception) -> Outcome:
        if isinstance(error, _Halted):
            return Input.HALT, {"reason": _STOPPED}
        pause_for(self._thread, self._action.turn, error, step.host)
        happened, changes = outcome_of(error)
        ended = transition(State.RUNNING, happened)
        assert ended
        await self._save(self._action, position, evolve(step, state=ended[0], **changes))
        return happened, changes | {"reason": _listed([(position, step, changes["reason"])])}

    async def _undo_card(self, step: Action) -> Drawn | None:
        """A step that cannot be undone now is named when its turn comes."""
        with contextlib.suppress(ToolError):
            if step.undo is not None and (preview := await self._reach.preview_undo(step)):
                words = self._sharing.titled(step.host, preview.title)
                draw = partial(
                    drawing.of_undo, step, preview, words, self._store.now(), self._card_life
                )
                return Drawn(await over(preview, draw), preview, words)
        return None

    async def _undo_as_confirmed(self) -> Outcome:
        plan = actions.get(self._store, self._action.undoes or "")
        assert plan
        cards = await plans.in_state_apart(self._store, self._action.id, State.PENDING)
        return await self._take_back(plan, {it.undoes: (at, it) for at, it in cards.items()})

    async def _take_back(
        self, plan: Action, cards: Mapping[str | None, tuple[int, Action]]
    ) -> Outcome:
        """Newest first. `cards` has what the owner confirmed, by the id of the step that asked."""
        assert plan.plan
        self._so_far, kept = plan.plan, list[tuple[int, Action, str]]()
        for position, step in reversed((await self._to_undo(plan)).items()):
            at, card = cards.get(step.id, (0, None))
            try:
                await self._undo_step(plan, position, step, card)
                ended = State.APPLIED
            except _Halted:
                return self._taken_back(plan, f"{_STOPPED} {_listed(kept)}".strip())
            except (ToolError, Stale) as error:
                reason, ended = str(outcome_of(error)[1]["reason"]), State.FAILED
                kept.append((position, step, reason))
                await self._save(plan, position, evolve(step, reason=reason))
            except Exception as error:
                reason = doubt(error)
                await self._save(plan, position, evolve(step, state=State.UNKNOWN, reason=reason))
                return Input.LOSE_TRACK, {"reason": _listed([(position, step, reason), *kept])}
            if card:
                await self._save(
                    evolve(self._action, state=plan.state), at, evolve(card, state=ended)
                )
        return self._taken_back(plan, (kept and f"Not undone: {_listed(kept)}") or None)

    async def _to_undo(self, plan: Action) -> dict[int, Action]:
        assert plan.plan
        steps, only = (
            await plans.in_state_apart(self._store, plan.id, State.APPLIED),
            plan.plan.undo_only,
        )
        return {at: step for at, step in steps.items() if not only or at in only}

    async def _undo_step(
        self, plan: Action, position: int, step: Action, card: Action | None
    ) -> None:
        self._check_halted(plan.id)
        if step.undo is None:
            raise ToolError("It has no way back.")
        if not card and await self._reach.preview_undo(step):
            raise ToolError("Its Undo needs a card, and none was confirmed for it.")
        await self._save(plan, position, evolve(step, state=State.UNDOING))
        await self._reach.undo(step, card)
        was = self._so_far
        self._so_far = evolve(was, undone=was.undone + 1, undoable=was.undoable - 1)
        await self._save(plan, position, evolve(step, state=State.UNDONE, undo=None, reason=None))

    def _taken_back(self, plan: Action, reason: str | None) -> Outcome:
        assert plan.plan
        return Input.SUCCEED if self._so_far.undone > plan.plan.undone else Input.FAIL, {
            "reason": reason
        }

    def _check_halted(self, *others: str) -> None:
        if self._log.halted & {self._action.id, *others}:
            raise _Halted

    async def _save(self, plan: Action, position: int, step: Action) -> None:
        await self._log.save_step(plan, position, step, self._so_far)

    async def _conclude(self, outcome: Outcome) -> None:
        await self._log.conclude(self._action.id, outcome[0], **outcome[1])


def _listed(steps: list[tuple[int, Action, str]]) -> str:
    lines = [f"Step {at + 1} ({step.title}): {why}" for at, step, why in steps[:_NAMED]]
    more = len(steps) - len(lines)
    return " ".join(
        [*lines, *([f"And {more:,} more, each marked among the steps."] if more else ())]
    )
