"""The gate actor. It owns the actions, and it alone runs a tool."""

import sqlite3
from functools import partial
from typing import assert_never

import trio
from attrs import evolve

from cognix._convert import storable
from cognix._errors import CUT_SHORT, Refusal
from cognix._parts import Parts
from cognix._store import actions
from cognix._store.actions import Action, State
from cognix._thread.turn import CardSettled, Phase
from cognix._thread.view import open_turn
from cognix.plugin import Risk, redact

from . import answers, permissions
from .action import Input
from .calls import GatedCall
from .ledger import Ledger
from .mail import Decide, GateMail, Invoke, Petition, RequestEnded, Withdraw, WithdrawRequests
from .running import Run

_FAILURE_CHARACTERS = 1000
_LOST = f"{CUT_SHORT} while this was running. Check whether it happened; it will not run again."


async def run_gate(parts: Parts) -> None:
    async with trio.open_nursery() as tasks:
        gate = Gate(parts, tasks)
        gate.recover()
        async for message in parts.gate:
            gate.handle(message)


class Gate:
    def __init__(self, parts: Parts, tasks: trio.Nursery) -> None:
        self._parts = parts
        self._store = parts.store
        self._tasks = tasks
        self._ledger = Ledger(parts, tasks, partial(Run, parts))

    def recover(self) -> None:
        self._ledger.save_outcomes()
        for state in (State.RUNNING, State.UNDOING):  # an Undo's card first: its action follows
            for action in actions.in_state(self._store, state):
                self._ledger.advance(action.id, Input.LOSE_TRACK, reason=_LOST)
        for action in actions.in_state(self._store, State.PENDING):
            if action.agent:  # nobody is waiting for the answer any more
                self._ledger.advance(action.id, Input.CANCEL)
            elif self._refresh(action).state is State.PENDING:
                self._ledger.watch_expiry(action)
        if current := open_turn(self._store):  # in case a crash lost word of these
            for action in actions.of_turn(self._store, current.turn.id):
                if not action.is_open and action.id in current.turn.cards:
                    self._parts.thread.overtake(CardSettled(action.turn, action.id))

    def handle(self, message: GateMail) -> None:
        match message:
            case Invoke():
                self._tasks.start_soon(self._invoke, message)
            case Decide():
                try:
                    self._decide(message)
                except Refusal as refusal:
                    message.reply.give(refusal)
                except sqlite3.OperationalError as error:  # a crash would cut other calls short
                    message.reply.give(error)
                else:
                    self._tasks.start_soon(self._report, message)
            case Withdraw(turn):
                for action in actions.of_turn(self._store, turn):
                    if not action.beside:
                        self._ledger.advance(action.id, Input.CANCEL)
            case Petition():
                self._tasks.start_soon(self._answer, message)
            case WithdrawRequests(agent):
                for action in self._requests_of(agent):
                    self._ledger.advance(action.id, Input.CANCEL)
            case RequestEnded(action_id, None):
                self._ledger.advance(action_id, Input.REPORT_SUCCESS, carried_out=True)
            case RequestEnded(action_id, failure):
                reason = storable(redact(failure))[:_FAILURE_CHARACTERS]
                self._ledger.advance(action_id, Input.REPORT_FAILURE, reason=reason)
            case _:
                assert_never(message)

    async def _invoke(self, invoke: Invoke) -> None:
        try:
            answer = await GatedCall(self._parts, self._ledger, invoke).answer()
        except (Refusal, sqlite3.OperationalError) as crash:  # which must not become ours
            answer = answers.error(str(crash))
        invoke.reply.give(answer)

    def _requests_of(self, agent: str) -> list[Action]:
        return [it for it in actions.in_state(self._store, State.PENDING) if it.agent == agent]

    async def _open_request(self, petition: Petition) -> Action:
        card = await permissions.card_for(petition.agent, petition.request, self._store.now())
        await self._store.writable()
        if len(self._requests_of(petition.agent.id)) >= permissions.MAX_WAITING:
            card = evolve(
                card, reason=f"{permissions.MAX_WAITING} of its requests are waiting already."
            )
        return self._ledger.open(card, Input.REFUSE if card.reason else Input.ASK)

    async def _answer(self, petition: Petition) -> None:
        card = await self._open_request(petition)
        if not petition.reply.wanted:
            self._ledger.advance(card.id, Input.CANCEL)
        petition.reply.give(await self._ledger.wait_until_settled(card.id))

    def _decide(self, decide: Decide) -> None:
        if not (action := actions.get(self._store, decide.action)):
            raise Refusal("not_found", "There is no action with that id.")
        action, surface = self._refresh(action), decide.surface
        if decide.decision != "deny" and surface.confirms < action.risk < Risk.NEVER:
            raise Refusal(
                "forbidden",
                f"A class {action.risk:d} action cannot be decided from {surface.name}. "
                "Use a screen that can show its whole card.",
            )
        match decide.decision:
            case "confirm":
                moved = self._ledger.advance(
                    action.id, Input.CONFIRM, surface=surface.name, confirmed_on=surface.name
                )
            case "deny":
                moved = self._ledger.advance(action.id, Input.DENY, surface=surface.name)
            case "undo" if action.state is State.APPLIED and action.undo is None:
                raise Refusal("conflict", "This action has no way back.")
            case "undo" if action.state is State.APPLIED and action.undo_card:
                moved = action  # asked twice, it gives the same card
            case "undo":
                moved = self._ledger.advance(action.id, Input.UNDO, surface=surface.name)
        if not moved:
            raise Refusal("conflict", f"Nothing was done: this action is {action.state}.")

    async def _report(self, decide: Decide) -> None:
        action = await self._ledger.wait_until_settled(decide.action)
        if action.state in (State.STALE, State.REFUSED):
            decide.reply.give(Refusal(action.state.value, f"Not run. {action.reason}"))
        elif decide.decision == "undo" and action.state is State.APPLIED and not action.undo_card:
            decide.reply.give(Refusal("conflict", action.reason or "Not undone."))
        else:
            decide.reply.give(action)

    def _refresh(self, action: Action) -> Action:
        """Close a card whose time or turn is over, even if word of that has not come yet."""
        current = open_turn(self._store)
        is_over = (
            not current or current.turn.id != action.turn or current.turn.phase is Phase.STOPPING
        )
        if is_over and not action.beside:
            return self._ledger.advance(action.id, Input.CANCEL) or action
        if self._ledger.seconds_left(action) <= 0:
            return self._ledger.advance(action.id, Input.EXPIRE) or action
        return action
