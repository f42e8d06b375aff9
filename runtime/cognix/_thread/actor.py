"""The thread actor. It owns the messages, the queue and the open turn."""

from datetime import timedelta
from typing import assert_never

import trio
from attrs import evolve

from cognix._driver.mail import Answer, Halt, Retire
from cognix._errors import Refusal
from cognix._gate.cards import step_of
from cognix._gate.mail import Withdraw
from cognix._parts import Parts
from cognix._store import actions, messages, queue
from cognix._store.database import Transaction, new_id
from cognix._store.messages import Message
from cognix._store.queue import Entry, Hold
from cognix.plugin import Ended, Paragraph

from . import intake, runs, shortcuts, view
from . import turn as machine
from .draft import Draft
from .endings import write_ending
from .mail import (
    Accepted,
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
from .view import OpenTurn

SAVE_SECONDS = 0.25
REVIEW_SECONDS = 60.0
"""The longest sleep: the wall clock can jump, and trio's stands still while the machine sleeps."""
UNKNOWN_RESET = timedelta(minutes=30)


async def run_thread(parts: Parts) -> None:
    async with trio.open_nursery() as tasks:
        thread = Thread(parts, tasks)
        thread.recover()
        try:
            async for message in parts.thread:
                thread.handle(message)
        except* trio.Cancelled:
            thread.save_text()
            raise


class Thread:
    def __init__(self, parts: Parts, tasks: trio.Nursery) -> None:
        self._parts = parts
        self._store = parts.store
        self._tasks = tasks
        self._open = view.open_turn(parts.store)
        self._draft: Draft | None = None
        self._stoppers: list[StopTurn] = []
        self._saving = False
        self._watching = trio.CancelScope()
        self._alarm = trio.CancelScope()

    def recover(self) -> None:
        """Pick up from the store, which may be all that is left of a killed service."""
        self._store.unsaved = []
        if current := self._open:
            turn = current.turn.id
            self._parts.driver.overtake(Retire("Cognix restarted."))
            self._draft = Draft(self._store, self._message(current.reply))
            cards = actions.of_turn(self._store, turn)
            for card in cards:
                if card.state is actions.State.PENDING:
                    self._apply(machine.CardRaised(turn, card.id))
            self._apply(machine.Restarted(turn))
            for card in cards:
                if not card.is_open:
                    self.handle(machine.CardSettled(turn, card.id))
        self._next_in_queue()

    def handle(self, message: ThreadMail) -> None:
        match message:
            case Submit():
                try:
                    message.reply.give(self._submit(message))
                except Refusal as refusal:
                    message.reply.give(refusal)
            case StopTurn():
                self._stop(message)
            case Unqueue():
                with self._store.transaction() as tx:
                    removed = queue.remove(tx, message.id)
                message.reply.give(removed)
            case EndSignIn():
                message.reply.give(self._end_sign_in(cancelled=message.cancelled))
            case Heard():
                self._hear(message)
            case Preparing():
                if self._open and self._live_draft(message.turn):
                    self._open = evolve(self._open, activity=message.activity)
                    with self._store.transaction(durable=False) as tx:
                        view.save_turn(tx, self._open)
            case StepChanged():
                message.reply.give(self._record_step(message))
            case Review():
                self._review()
            case machine.CardSettled():
                self._settle_steps(message.action)
                self._apply(message)
            case (
                machine.RunEnded()
                | machine.CardRaised()
                | machine.CardTold()
                | machine.SignInNeeded()
                | machine.SignInEnded()
            ):
                self._apply(message)
            case _:
                assert_never(message)

    def save_text(self) -> None:
        if self._draft:
            self._draft.save()

    # What the owner asks for.

    def _submit(self, submit: Submit) -> Accepted:
        entry, waiting = intake.entry_for(submit), queue.entries(self._store)
        if known := messages.get(self._store, entry.id):
            return Accepted(known.id, known.turn or "", queued=False)
        if twin := next((other for other in waiting if other.id == entry.id), None):
            return Accepted(twin.id, twin.turn, queued=True)

        if self._open and self._shortcut(entry.text) == shortcuts.StopIt():
            entry = evolve(entry, turn=self._open.turn.id)
            with self._store.transaction() as tx:
                self._add_question(tx, entry)
            self._apply(machine.Stop(entry.turn))
            return Accepted(entry.id, entry.turn, queued=False)
        if self._open and not submit.enqueue:
            raise intake.busy(view.public_state(self._open.turn))
        if refusal := self._obstacle(entry.text):
            raise refusal
        if not self._open and not (waiting and submit.enqueue):
            self._apply(machine.Begin(entry.turn), entry)
            return Accepted(entry.id, entry.turn, queued=False)
        if len(waiting) >= intake.MAX_QUEUE:
            raise Refusal("queue_full", f"The queue is full, at {intake.MAX_QUEUE} messages.")
        with self._store.transaction() as tx:
            queue.add(tx, entry)
        return Accepted(entry.id, entry.turn, queued=True)

    def _stop(self, stop: StopTurn) -> None:
        if self._open and self._open.turn.id == stop.turn:
            self._stoppers.append(stop)
            self._apply(machine.Stop(stop.turn))
            return
        waiting = [entry for entry in queue.entries(self._store) if entry.turn == stop.turn]
        for entry in waiting:
            with self._store.transaction() as tx:
                queue.remove(tx, entry.id)
        stop.reply.give(bool(waiting))

    def _end_sign_in(self, *, cancelled: bool) -> bool:
        if not self._open or self._open.turn.phase is not machine.Phase.SIGNING_IN:
            return False
        self._apply(machine.SignInEnded(self._open.turn.id, cancelled))
        return True

    # What the brain does.

    def _live_draft(self, turn: str) -> Draft | None:
        live = self._open and self._open.turn.id == turn and self._open.turn.is_live
        return self._draft if live else None

    def _hear(self, heard: Heard) -> None:
        if not (draft := self._live_draft(heard.turn)):
            return
        if draft.is_overgrown:
            self._parts.driver.overtake(Retire("The reply grew past the limit of 32 MiB."))
            return
        draft.hear(heard.said)
        if not self._saving:
            self._saving = True
            self._tasks.start_soon(self._save_soon)

    async def _save_soon(self) -> None:
        await trio.sleep(SAVE_SECONDS)
        self._saving = False
        self.save_text()

    def _record_step(self, change: StepChanged) -> bool:
        draft, live = self._draft, self._live_draft(change.turn)
        if draft and (draft.has_step(change.step) or (live and live.has_room())):
            draft.record(change.step, change.result)
            return True
        return False

    def _settle_steps(self, action_id: str) -> None:
        if self._draft and (action := actions.get(self._store, action_id)):
            for step in self._draft.steps_of(action_id):
                self._draft.record(step_of(step, action))

    # The machine, and its effects: first all that is stored, then all that goes out.

    def _apply(self, happened: machine.Input, entry: Entry | None = None) -> None:
        current = self._open
        before = current.turn if current else None
        turn, effects = machine.step(before, happened, self._store.now())
        if turn == before and not effects:
            return
        with self._store.transaction() as tx:
            if turn and entry:
                current = self._open_turn(tx, turn, entry)
            assert current
            for effect in effects:
                current = self._record(tx, current, effect, entry)
            after = evolve(current, turn=turn, activity=None) if turn else None
            view.save_turn(tx, after)
        self._open = after
        if not turn or turn.phase is not machine.Phase.SIGNING_IN:
            self._watching.cancel()
        for effect in effects:
            self._perform(current, effect)
        if not turn:
            self._next_in_queue()

    def _open_turn(self, tx: Transaction, turn: machine.Turn, entry: Entry) -> OpenTurn:
        queue.remove(tx, entry.id)
        self._add_question(tx, entry)
        reply = Message(
            id=new_id("m"),
            role="assistant",
            text="",
            turn=turn.id,
            created_at=tx.now,
            brain=self._brain_for(entry.text),
        )
        messages.add(tx, reply)
        self._draft = Draft(self._store, reply)
        return OpenTurn(turn=turn, question=entry.id, reply=reply.id, brain=reply.brain)

    def _add_question(self, tx: Transaction, entry: Entry) -> None:
        question = Message(
            id=entry.id,
            role="owner",
            text=entry.text,
            turn=entry.turn,
            context=entry.context,
            created_at=tx.now,
        )
        messages.add(tx, question)
        if entry.had_secret:
            messages.add(tx, messages.note(tx, "secret", intake.SECRET_NOTE, entry.turn))

    def _record(
        self, tx: Transaction, current: OpenTurn, effect: machine.Effect, entry: Entry | None
    ) -> OpenTurn:
        match effect:
            case machine.Run() if not entry:  # the owner may have swapped brains in the pause
                return evolve(current, brain=self._parts.brain_name())
            case machine.AskSignIn(sign_in):
                text = (
                    f"{sign_in.where} Cognix never takes the secret; it goes on when you are done."
                )
                messages.add(tx, messages.note(tx, "credential", text, current.turn.id))
            case machine.Close():
                self._close(tx, current, effect)
            case _:
                pass
        return current

    def _close(self, tx: Transaction, current: OpenTurn, close: machine.Close) -> None:
        assert self._draft
        reply = self._draft.finish(tx, completed=close.outcome == "completed")
        others = self._parts.brains.usable() if close.outcome == "limit" else []
        write_ending(
            tx,
            evolve(reply, brain=current.brain or reply.brain),
            close,
            [brain.name for brain in others if brain.name != current.brain],
        )
        if current.brain and close.outcome == "limit":
            known = close.resets_at if close.resets_at and close.resets_at > tx.now else None
            queue.set_hold(tx, Hold(current.brain, known or tx.now + UNKNOWN_RESET))
        elif current.brain and close.outcome == "completed" and queue.hold(self._store):
            queue.set_hold(tx, None)

    def _perform(self, current: OpenTurn, effect: machine.Effect) -> None:
        match effect:
            case machine.Run():
                self._run(current, effect)
            case machine.Interrupt():
                self._parts.driver.overtake(Halt(current.turn.id))
            case machine.CancelCards():
                self._parts.gate.overtake(Withdraw(current.turn.id))
            case machine.AskSignIn(sign_in):
                self._watching = trio.CancelScope()
                self._tasks.start_soon(self._watch, self._watching, current.turn.id, sign_in)
            case machine.Close():
                self._draft = None
                while self._stoppers:
                    self._stoppers.pop().reply.give(True)

    def _run(self, current: OpenTurn, run: machine.Run) -> None:
        assert self._draft
        parts, turn, question = self._parts, current.turn.id, self._message(current.question)
        self._draft.hear(Paragraph())
        try:
            if refusal := intake.obstacle(self._store, parts.settings.current, current.brain):
                raise refusal
            if current.brain:
                brain = parts.brains.require(current.brain)
                order = Answer(turn, brain, question, current.reply, run.results, run.sign_in)
                self._tasks.start_soon(runs.ask_brain, parts, order)
            elif run != machine.Run():  # the receipts say what happened
                parts.thread.overtake(machine.RunEnded(turn, Ended("completed")))
            elif shortcut := self._shortcut(question.text):
                self._tasks.start_soon(runs.answer_locally, parts, turn, shortcut)
            else:
                search, advice = shortcuts.SearchDocs(question.text), parts.brains.advice()
                self._tasks.start_soon(runs.answer_locally, parts, turn, search, advice)
        except Refusal as refusal:
            parts.thread.overtake(machine.RunEnded(turn, Ended("failed", str(refusal))))

    async def _watch(self, scope: trio.CancelScope, turn: str, sign_in: machine.SignIn) -> None:
        with scope:
            await runs.watch_sign_in(self._parts, turn, sign_in)

    # What waits.

    def _review(self) -> None:
        sign_in = self._open.turn.sign_in if self._open else None
        if sign_in and sign_in.brain and sign_in.brain != self._parts.brain_name():
            self._end_sign_in(cancelled=False)
        self._next_in_queue()

    def _next_in_queue(self) -> None:
        self._alarm.cancel()
        if self._open or not (waiting := queue.entries(self._store)):
            return
        hold, wait = queue.hold(self._store), REVIEW_SECONDS
        if hold:
            left = (hold.until - self._store.now()).total_seconds()
            if left > 0 and hold.brain == self._parts.brain_name():
                wait = min(left, wait)
            else:
                hold = None
                with self._store.transaction() as tx:
                    queue.set_hold(tx, None)
        if hold or self._obstacle(waiting[0].text):
            self._alarm = trio.CancelScope()
            self._tasks.start_soon(self._review_after, self._alarm, wait)
        else:
            self._apply(machine.Begin(waiting[0].turn), waiting[0])

    async def _review_after(self, scope: trio.CancelScope, seconds: float) -> None:
        with scope:
            await trio.sleep(seconds)
            await self._parts.thread.send(Review())

    def _shortcut(self, text: str) -> shortcuts.Shortcut | None:
        return shortcuts.recognise(text, self._parts.screens)

    def _brain_for(self, text: str) -> str | None:
        return None if self._shortcut(text) else self._parts.brain_name()

    def _obstacle(self, text: str) -> Refusal | None:
        return intake.obstacle(self._store, self._parts.settings.current, self._brain_for(text))

    def _message(self, message_id: str) -> Message:
        message = messages.get(self._store, message_id)
        assert message
        return message
