"""The gate actor. It owns the actions, and it alone runs a tool."""

import sqlite3
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import assert_never

import trio
from attrs import evolve

from cognix._actors import Mailbox
from cognix._files.shelf import Shelf
from cognix._hosts.sharing import Sharing
from cognix._hosts.toolbox import Toolbox
from cognix._mail.gate import (
    AskPermission,
    Decide,
    GateMail,
    Invoke,
    RequestEnded,
    Running,
    ShowEdits,
    Withdraw,
    WithdrawAbandoned,
    WithdrawEdits,
    WithdrawRequests,
    Writing,
)
from cognix._mail.thread import ThreadMail
from cognix._model.errors import CUT_SHORT, RequestError
from cognix._model.json_values import storable
from cognix._store import actions, plans
from cognix._store.actions import Action, State
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix._timeline import answers
from cognix._timeline.turn import CardSettled, Phase
from cognix._timeline.view import open_turn
from cognix.plugin import Risk, redact

from . import agent_edits, permissions
from .action import Input, Outcome
from .action_log import ActionLog, Effects, rows_of
from .calls import GatedCall
from .plan_running import PlanExecution
from .reach import Reach
from .running import Execution

_REASON_CHARACTERS = 1000
_LOST = f"{CUT_SHORT} while this was running. Check whether it happened; it will not run again."


class Gate:
    """The actor between a brain's tool calls and their effects.

    It classifies each call, keeps the cards, takes the owner's decisions and runs the tools.
    `unsaved_outcomes` outlives its crashes, and holds how calls ended until the store takes that.
    """

    def __init__(
        self,
        tasks: trio.Nursery,
        mailbox: Mailbox[GateMail],
        *,
        store: Store,
        settings: SettingsTable,
        toolbox: Toolbox,
        sharing: Sharing,
        shelf: Shelf,
        card_seconds: float,
        unsaved_outcomes: dict[str, Outcome],
        thread: Mailbox[ThreadMail],
    ) -> None:
        self._tasks, self._mailbox, self._store = tasks, mailbox, store
        self._thread = thread
        reach, life = Reach(settings, toolbox), timedelta(seconds=card_seconds)

        def effects(log: ActionLog, action: Action) -> Effects:
            kind = PlanExecution if action.plan else Execution
            return kind(store, reach, life, thread, sharing, log, action)

        self._log = ActionLog(tasks, store, thread, unsaved_outcomes, effects)
        self._call = partial(
            GatedCall, store, settings, toolbox, life, thread, sharing, shelf, self._log
        )
        self._calls: list[GatedCall] = []
        self._asked: dict[str, AskPermission] = {}

    async def run(self) -> None:
        self._recover()
        async for message in self._mailbox:
            self._handle(message)

    def _recover(self) -> None:
        self._log.save_outcomes()
        for state in (State.RUNNING, State.UNDOING):  # an Undo's card first: its action follows
            for action in actions.in_state(self._store, state):
                self._log.advance(action.id, Input.LOSE_TRACK, reason=_LOST)
        for action in actions.in_state(self._store, State.PENDING):
            if action.is_request:  # nobody is waiting for the answer any more
                self._log.advance(action.id, Input.CANCEL)
            elif self._refresh(action).state is State.PENDING:
                self._log.watch_expiry(action)
        if current := open_turn(self._store):  # in case a crash lost word of these
            for action in actions.of_turn(self._store, current.turn.id):
                if not action.is_open and action.id in current.turn.cards:
                    self._thread.post(CardSettled(action.turn, action.id))

    def _handle(self, message: GateMail) -> None:
        match message:
            case Invoke():
                self._tasks.start_soon(self._invoke, message)
            case Decide():
                try:
                    was = self._decide(message)
                except RequestError as refusal:
                    message.reply.give(refusal)
                except sqlite3.OperationalError as error:  # a crash would cut other calls short
                    message.reply.give(error)
                else:
                    self._tasks.start_soon(self._report, message, was)
            case Withdraw(turn):
                self._withdraw(turn)
            case AskPermission():
                self._tasks.start_soon(self._answer, message)
            case WithdrawRequests(agent):
                for action in self._requests_of(agent):
                    self._log.advance(action.id, Input.CANCEL)
            case WithdrawAbandoned():
                for card in [key for key, it in self._asked.items() if not it.reply.wanted]:
                    self._log.advance(card, Input.CANCEL)
            case ShowEdits():
                message.reply.give(self._show_edits(message))
            case WithdrawEdits():
                self._withdraw_edits(message.agent)
                self._tasks.start_soon(self._wait_for_edits, message)
            case RequestEnded(action_id, None):
                self._log.advance(action_id, Input.REPORT_SUCCESS, carried_out=True)
            case RequestEnded(action_id, failure):
                self._log.advance(action_id, Input.REPORT_FAILURE, reason=_as_stored(failure or ""))
            case _:
                assert_never(message)

    async def _invoke(self, invoke: Invoke) -> None:
        self._calls.append(call := self._call(invoke))
        try:
            answer = await call.answer()
        except (RequestError, sqlite3.OperationalError) as crash:  # which must not become ours
            answer = answers.error(str(crash))
        finally:
            self._calls = [it for it in self._calls if it is not call]
        invoke.reply.give(answer)

    def _withdraw(self, turn: str) -> None:
        for call in self._calls:
            if call.turn == turn:
                call.scripting.cancel()
        for action in actions.of_turn(self._store, turn):
            if action.plan and action.state is State.RUNNING and not action.beside:
                self._log.halted.add(action.id)
            elif not action.beside:
                self._log.advance(action.id, Input.CANCEL)

    def _requests_of(self, agent: str) -> list[Action]:
        return [it for it in self._of_agent(agent, State.PENDING) if it.is_request]

    def _of_agent(self, agent: str, state: State) -> list[Action]:
        return [it for it in actions.in_state(self._store, state) if it.agent == agent]

    def _show_edits(self, edits: ShowEdits) -> Action:
        if known := actions.get(self._store, edits.id):
            return known
        self._withdraw_edits(edits.agent.id)
        card, steps, how = agent_edits.plan_for(edits, self._store.now())
        return self._log.open(card, how, steps=rows_of(steps))

    def _withdraw_edits(self, agent: str) -> None:
        for action in self._of_agent(agent, State.PENDING):
            if action.plan:
                self._log.advance(action.id, Input.CANCEL)

    async def _wait_for_edits(self, withdrawal: WithdrawEdits) -> None:
        for action in self._of_agent(withdrawal.agent, State.RUNNING):
            await self._log.wait_until_settled(action.id)
        withdrawal.reply.give(None)

    async def _open_request(self, asking: AskPermission) -> Action:
        card = await permissions.card_for(asking.agent, asking.request, self._store.now())
        await self._store.writable()
        if len(self._requests_of(asking.agent.id)) >= permissions.MAX_WAITING:
            card = evolve(
                card, reason=f"{permissions.MAX_WAITING} of its requests are waiting already."
            )
        return self._log.open(card, Input.REFUSE if card.reason else Input.ASK)

    async def _answer(self, asking: AskPermission) -> None:
        card = await self._open_request(asking)
        if not asking.reply.wanted:
            self._log.advance(card.id, Input.CANCEL)
        if isinstance(asking.request, Writing | Running):
            self._log.staleness[card.id] = asking.request.staleness
        self._asked[card.id] = asking
        asking.reply.give(await self._log.wait_until_settled(card.id))
        del self._asked[card.id]
        self._log.staleness.pop(card.id, None)

    def _decide(self, decide: Decide) -> Action:
        """Gives the action as it stood before."""
        if not (action := actions.get(self._store, decide.action)):
            raise RequestError("not_found", "There is no action with that id.")
        action, surface = self._refresh(action), decide.surface
        risk = action.risk or Risk.CONSEQUENTIAL  # a read's card is about what it sends away
        if decide.decision not in ("deny", "stop") and surface.confirms < risk < Risk.NEVER:
            raise RequestError(
                "forbidden",
                f"A class {risk:d} action cannot be decided from {surface.name}. "
                "Use a screen that can show its whole card.",
            )
        match decide.decision:
            case "confirm":
                moved = self._confirm(action, decide)
            case "deny":
                moved = self._log.advance(
                    action.id, Input.DENY, surface=surface.name, reason=_as_stored(decide.reason)
                )
            case "stop" if action.plan and action.state in (State.RUNNING, State.UNDOING):
                self._log.halted.add(action.id)
                moved = action
            case "stop":
                raise RequestError("conflict", "Nothing was done: this is no plan that is running.")
            case "undo" if action.state is State.APPLIED and action.undo is None:
                raise RequestError("conflict", "This action has no way back.")
            case "undo" if action.undo_card and action.state is not State.UNDOING:
                moved = action  # asked twice, it gives the same card
            case "undo":
                only = tuple(_steps_named(action, decide.only, "only"))
                plan = action.plan and evolve(action.plan, undo_only=only)
                moved = self._log.advance(action.id, Input.UNDO, surface=surface.name, plan=plan)
        if not moved:
            raise RequestError("conflict", f"Nothing was done: this action is {action.state}.")
        return action

    def _confirm(self, action: Action, decide: Decide) -> Action | None:
        skip, on, option = _steps_named(action, decide.skip, "skip"), decide.surface, decide.option
        waiting = plans.in_state(self._store, action.id, State.PENDING) if skip else {}
        if waiting and waiting.keys() <= skip:
            raise RequestError("invalid", "That leaves out every step. Deny the card instead.")
        if option is not None and option not in action.options:
            raise RequestError("invalid", "`option` must be one of the card's `options`.")
        changes = {"surface": on.name, "confirmed_on": on.name, "option": option}
        return self._log.advance(action.id, Input.CONFIRM, skip=skip, **changes)

    async def _report(self, decide: Decide, was: Action) -> None:
        action = await self._log.wait_until_settled(decide.action)
        has_run = decide.decision == "undo" or action.may_have_happened
        if action.state in (State.STALE, State.REFUSED) and not has_run:
            decide.reply.give(RequestError(action.state.value, f"Not run. {action.reason}"))
        elif decide.decision == "undo" and _is_not_undone(action, was):
            decide.reply.give(RequestError("conflict", action.reason or "Not undone."))
        else:
            decide.reply.give(action)

    def _refresh(self, action: Action) -> Action:
        """Close a card whose time or turn is over, even if word of that has not come yet."""
        current = open_turn(self._store)
        is_over = (
            not current or current.turn.id != action.turn or current.turn.phase is Phase.STOPPING
        )
        if is_over and not action.beside:
            return self._log.advance(action.id, Input.CANCEL) or action
        if self._log.seconds_left(action) <= 0:
            return self._log.advance(action.id, Input.EXPIRE) or action
        return action


def _as_stored(reason: str) -> str | None:
    return storable(redact(reason.strip()))[:_REASON_CHARACTERS] or None


def _steps_named(action: Action, positions: Sequence[int], name: str) -> set[int]:
    total = action.plan.total if action.plan else 0
    if positions and not total:
        raise RequestError("invalid", f"`{name}` is for a plan, and this action has no steps.")
    if not all(0 <= position < total for position in positions):
        raise RequestError("invalid", f"`{name}` counts from 0, so its steps are 0 to {total - 1}.")
    return {*positions}


def _is_not_undone(action: Action, was: Action) -> bool:
    """Whether an Undo neither asked nor took anything back, as far as anyone knows."""
    undone = [it.plan and it.plan.undone for it in (action, was)]
    return action.state is was.state and not action.undo_card and undone[0] == undone[1]
