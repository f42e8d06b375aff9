"""The thread actor."""

from typing import assert_never

import trio
from attrs import evolve

from cognix._actors import Mailbox
from cognix._brains.choice import BrainChoice
from cognix._hosts.hosts import Hosts
from cognix._limits import obstacle
from cognix._mail.agents import AgentsMail
from cognix._mail.driver import DriverMail
from cognix._mail.gate import GateMail
from cognix._mail.thread import (
    Accepted,
    BeginSummary,
    EndSignIn,
    Heard,
    LiftHold,
    PassagesSent,
    Preparing,
    Review,
    StepChanged,
    StepHasAction,
    StopTurn,
    Submit,
    ThreadMail,
    Unqueue,
)
from cognix._model.errors import RequestError
from cognix._store import actions, messages, queue
from cognix._store.actions import Action, State
from cognix._store.context import RUNNING
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix._timeline import turn as machine
from cognix._timeline import view

from . import intake, shortcuts
from .answering import LocalAnswers
from .briefing import Briefing
from .summaries import Summaries
from .turn_runner import TurnRunner

REVIEW_SECONDS = 60.0
"""The longest sleep: the wall clock can jump, and trio's stands still while the machine sleeps."""


class Thread:
    """The actor that owns the messages and the queue, and runs one turn at a time."""

    def __init__(
        self,
        tasks: trio.Nursery,
        mailbox: Mailbox[ThreadMail],
        *,
        store: Store,
        settings: SettingsTable,
        brains: BrainChoice,
        summaries: Summaries,
        local: LocalAnswers,
        briefing: Briefing,
        hosts: Hosts,
        driver: Mailbox[DriverMail],
        gate: Mailbox[GateMail],
        agent_runner: Mailbox[AgentsMail],
    ) -> None:
        self._tasks, self._mailbox, self._store = tasks, mailbox, store
        self._settings, self._brains, self._summaries = settings, brains, summaries
        self._hosts = hosts
        self._runner = TurnRunner(
            tasks,
            store,
            settings,
            brains,
            local,
            briefing,
            hosts,
            mailbox,
            driver,
            gate,
            agent_runner,
        )
        self._stoppers: list[StopTurn] = []
        self._alarm = trio.CancelScope()

    async def run(self) -> None:
        self._runner.recover()
        self._summaries.recover()
        try:
            self._go_on()
            async for message in self._mailbox:
                self._handle(message)
                self._go_on()
        except* trio.Cancelled:
            self._runner.save_text()
            raise

    def _handle(self, message: ThreadMail) -> None:
        runner = self._runner
        match message:
            case Submit():
                try:
                    message.reply.give(self._submit(message))
                except RequestError as refusal:
                    message.reply.give(refusal)
            case StopTurn():
                self._stop(message)
            case Unqueue():
                message.reply.give(self._unqueue(message.id))
            case LiftHold():
                message.reply.give(self._lift_hold())
            case EndSignIn():
                message.reply.give(runner.end_sign_in(cancelled=message.cancelled))
            case BeginSummary():
                try:
                    self._summaries.begin(message.kind, self._tasks, self._mailbox)
                except RequestError as refusal:
                    message.reply.give(refusal)
                message.reply.give(None)
            case Heard():
                runner.hear(message)
            case Preparing():
                runner.show_activity(message)
            case StepChanged():
                message.reply.give(runner.record_step(message))
            case PassagesSent():
                runner.record_passages(message)
            case StepHasAction():
                runner.link_step(message)
            case Review():
                sign_in = runner.turn.sign_in if runner.turn else None
                if sign_in and sign_in.brain and sign_in.brain != self._brains.name:
                    runner.end_sign_in(cancelled=False)
            case machine.CardSettled():
                runner.settle_steps(message.action)
                runner.apply(message)
            case (
                machine.RunEnded()
                | machine.CardTold()
                | machine.SignInNeeded()
                | machine.SignInEnded()
            ):
                runner.apply(message)
            case _:
                assert_never(message)

    def _go_on(self) -> None:
        """With no turn open: answer whoever stopped the last one, and start the next if it may."""
        if self._runner.turn:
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
            self._runner.apply(machine.Begin(waiting[0].turn), waiting[0])

    def _submit(self, submit: Submit) -> Accepted:
        for opened in self._hosts.values():
            intake.learn_token(opened.config.token_file)
        entry, waiting = intake.entry_for(self._store, submit), queue.entries(self._store)
        if known := messages.get(self._store, entry.id):
            return Accepted(known.id, known.turn or "", queued=False)
        if twin := next((other for other in waiting if other.id == entry.id), None):
            return Accepted(twin.id, twin.turn, queued=True)

        intake.originals(self._store, entry.edits)
        turn = self._runner.turn
        if turn and shortcuts.recognise(entry.text, ()) == shortcuts.StopIt():
            with self._store.transaction() as tx:
                intake.add_question(tx, evolve(entry, turn=turn.id))
            self._runner.apply(machine.Stop(turn.id))
            return Accepted(entry.id, turn.id, queued=False)
        if turn and shortcuts.is_yes(entry.text) and (card := self._waiting_card(turn)):
            with self._store.transaction() as tx:
                intake.point_to_card(tx, evolve(entry, turn=turn.id), card)
            return Accepted(entry.id, turn.id, queued=False)
        if turn and not submit.enqueue:
            raise intake.busy(view.public_state(turn))
        now = self._store.now().astimezone(self._settings.current.zone)
        brain = intake.brain_for(entry, self._brains, self._hosts.screens, now)
        if refusal := obstacle(self._store, self._settings.current, brain):
            raise refusal
        must_wait = brain and ((waiting and submit.enqueue) or RUNNING.read(self._store))
        if not turn and not must_wait:
            self._runner.apply(machine.Begin(entry.turn), entry)
            return Accepted(entry.id, entry.turn, queued=False)
        if len(waiting) >= intake.MAX_QUEUE:
            raise RequestError("queue_full", f"The queue is full, at {intake.MAX_QUEUE} messages.")
        with self._store.transaction() as tx:
            queue.add(tx, entry)
        return Accepted(entry.id, entry.turn, queued=True)

    def _waiting_card(self, turn: machine.Turn) -> Action | None:
        waiting = actions.in_state(self._store, State.PENDING)
        return next((it for it in waiting if it.id in turn.cards), None)

    def _stop(self, stop: StopTurn) -> None:
        turn = self._runner.turn
        if turn and turn.id == stop.turn:
            self._stoppers.append(stop)
            self._runner.apply(machine.Stop(stop.turn))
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
        brain, model = self._brains.name, self._settings.current.model
        swapped = (brain, model) != (hold.brain, hold.model)
        if left > 0 and not (swapped and brain in self._brains.catalog.others(None)):
            return left
        self._lift_hold()
        return 0

    def _lift_hold(self) -> bool:
        """Whether it kept a message waiting."""
        if not queue.hold(self._store):
            return False
        with self._store.transaction() as tx:
            queue.set_hold(tx, None)
        return bool(queue.entries(self._store))

    async def _review_after(self, scope: trio.CancelScope, seconds: float) -> None:
        with scope:
            await trio.sleep(seconds)
            await self._mailbox.send(Review())
