"""The thread actor. It owns the messages and the queue, and runs one turn at a time."""

from typing import assert_never

import trio
from attrs import evolve

from cognix._context import chores
from cognix._errors import Refusal
from cognix._parts import Parts
from cognix._store import messages, queue
from cognix._store.context import RUNNING

from . import intake, shortcuts, view
from . import turn as machine
from .mail import (
    Accepted,
    BeginChore,
    EndSignIn,
    Heard,
    Preparing,
    Review,
    StepChanged,
    StopTurn,
    Submit,
    ThreadMail,
    Unqueue,
)
from .performer import Performer

REVIEW_SECONDS = 60.0
"""The longest sleep: the wall clock can jump, and trio's stands still while the machine sleeps."""


async def run_thread(parts: Parts) -> None:
    async with trio.open_nursery() as tasks:
        performer = Performer(parts, tasks)
        performer.recover()
        chores.recover(parts)
        thread = Thread(parts, performer, tasks)
        try:
            thread.go_on()
            async for message in parts.thread:
                thread.handle(message)
                thread.go_on()
        except* trio.Cancelled:
            performer.save_text()
            raise


class Thread:
    def __init__(self, parts: Parts, performer: Performer, tasks: trio.Nursery) -> None:
        self._parts = parts
        self._store = parts.store
        self._performer = performer
        self._tasks = tasks
        self._stoppers: list[StopTurn] = []
        self._alarm = trio.CancelScope()

    def handle(self, message: ThreadMail) -> None:
        performer = self._performer
        match message:
            case Submit():
                try:
                    message.reply.give(self._submit(message))
                except Refusal as refusal:
                    message.reply.give(refusal)
            case StopTurn():
                self._stop(message)
            case Unqueue():
                message.reply.give(self._unqueue(message.id))
            case EndSignIn():
                message.reply.give(performer.end_sign_in(cancelled=message.cancelled))
            case BeginChore():
                try:
                    chores.begin(self._parts, message.chore, self._tasks)
                except Refusal as refusal:
                    message.reply.give(refusal)
                message.reply.give(None)
            case Heard():
                performer.hear(message)
            case Preparing():
                performer.show_activity(message)
            case StepChanged():
                message.reply.give(performer.record_step(message))
            case Review():
                sign_in = performer.turn.sign_in if performer.turn else None
                if sign_in and sign_in.brain and sign_in.brain != self._parts.brain_name():
                    performer.end_sign_in(cancelled=False)
            case machine.CardSettled():
                performer.settle_steps(message.action)
                performer.apply(message)
            case (
                machine.RunEnded()
                | machine.CardRaised()
                | machine.CardTold()
                | machine.SignInNeeded()
                | machine.SignInEnded()
            ):
                performer.apply(message)
            case _:
                assert_never(message)

    def go_on(self) -> None:
        """With no turn open: answer whoever stopped the last one, and start the next if it may."""
        if self._performer.turn:
            return
        while self._stoppers:
            self._stoppers.pop().reply.give(True)
        self._alarm.cancel()
        if not (waiting := queue.entries(self._store)) or RUNNING.read(self._store):
            return
        if held_for := self._seconds_held():
            self._alarm = trio.CancelScope()
            self._tasks.start_soon(self._review_after, self._alarm, min(held_for, REVIEW_SECONDS))
        else:  # if a cap or a switch has come in its way since, its reply says so
            self._performer.apply(machine.Begin(waiting[0].turn), waiting[0])

    def _submit(self, submit: Submit) -> Accepted:
        intake.learn_token(self._parts.config.host.token_file)
        entry, waiting = intake.entry_for(submit), queue.entries(self._store)
        if known := messages.get(self._store, entry.id):
            return Accepted(known.id, known.turn or "", queued=False)
        if twin := next((other for other in waiting if other.id == entry.id), None):
            return Accepted(twin.id, twin.turn, queued=True)

        intake.originals(self._store, entry.edits)
        turn = self._performer.turn
        if turn and shortcuts.recognise(entry.text, ()) == shortcuts.StopIt():
            with self._store.transaction() as tx:
                intake.add_question(tx, evolve(entry, turn=turn.id))
            self._performer.apply(machine.Stop(turn.id))
            return Accepted(entry.id, turn.id, queued=False)
        if turn and not submit.enqueue:
            raise intake.busy(view.public_state(turn))
        brain = intake.brain_for(self._parts, entry)
        if refusal := intake.obstacle(self._store, self._parts.settings.current, brain):
            raise refusal
        must_wait = brain and ((waiting and submit.enqueue) or RUNNING.read(self._store))
        if not turn and not must_wait:
            self._performer.apply(machine.Begin(entry.turn), entry)
            return Accepted(entry.id, entry.turn, queued=False)
        if len(waiting) >= intake.MAX_QUEUE:
            raise Refusal("queue_full", f"The queue is full, at {intake.MAX_QUEUE} messages.")
        with self._store.transaction() as tx:
            queue.add(tx, entry)
        return Accepted(entry.id, entry.turn, queued=True)

    def _stop(self, stop: StopTurn) -> None:
        turn = self._performer.turn
        if turn and turn.id == stop.turn:
            self._stoppers.append(stop)
            self._performer.apply(machine.Stop(stop.turn))
        else:
            queued = [entry for entry in queue.entries(self._store) if entry.turn == stop.turn]
            stop.reply.give(bool(queued) and self._unqueue(queued[0].id))

    def _unqueue(self, entry_id: str) -> bool:
        with self._store.transaction() as tx:
            return queue.remove(tx, entry_id)

    def _seconds_held(self) -> float:
        """How much longer a usage limit holds the queue. A hold that is over is cleared."""
        if not (hold := queue.hold(self._store)):
            return 0
        left = (hold.until - self._store.now()).total_seconds()
        brain, model = self._parts.brain_name(), self._parts.settings.current.model
        swapped = (brain, model) != (hold.brain, hold.model)
        if left > 0 and not (swapped and brain in self._parts.brains.others(None)):
            return left
        with self._store.transaction() as tx:
            queue.set_hold(tx, None)
        return 0

    async def _review_after(self, scope: trio.CancelScope, seconds: float) -> None:
        with scope:
            await trio.sleep(seconds)
            await self._parts.thread.send(Review())
