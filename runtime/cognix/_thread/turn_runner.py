"""Carries out the open turn."""

from datetime import timedelta

import trio
from attrs import Factory, define, evolve

from cognix._actors import Mailbox
from cognix._brains.choice import BrainChoice
from cognix._hosts.hosts import Hosts
from cognix._limits import obstacle
from cognix._mail.agents import AgentsMail, TurnStopped
from cognix._mail.driver import Answer, DriverMail, Halt, Retire
from cognix._mail.gate import GateMail, Withdraw
from cognix._mail.thread import (
    Heard,
    PassagesSent,
    Preparing,
    StepChanged,
    StepHasAction,
    ThreadMail,
)
from cognix._model.errors import RequestError
from cognix._model.messages import Message, Step
from cognix._store import actions, gaps, messages, queue, spend
from cognix._store.context import FAILURE
from cognix._store.database import Store, Transaction, new_id
from cognix._store.queue import Entry, Hold
from cognix._store.settings import SettingsTable
from cognix._timeline import turn as machine
from cognix._timeline import view
from cognix._timeline.cards import excerpt, step_of
from cognix._timeline.draft import Draft
from cognix._timeline.sign_in import wait_for_change
from cognix._timeline.view import OpenTurn
from cognix.plugin import Ended, Paragraph, Source, redact

from . import answering, drift, intake, shortcuts
from .answering import LocalAnswers
from .briefing import Briefing
from .endings import write_ending

UNKNOWN_RESET = timedelta(minutes=30)
_RESUMED = "Cognix no longer waits for a sign-in. Its reply is above."


@define
class TurnRunner:
    """Feeds the turn's machine, saves each step of it, and then performs its effects."""

    _tasks: trio.Nursery
    _store: Store
    _settings: SettingsTable
    _brains: BrainChoice
    _local: LocalAnswers
    _briefing: Briefing
    _hosts: Hosts
    _thread: Mailbox[ThreadMail]
    _driver: Mailbox[DriverMail]
    _gate: Mailbox[GateMail]
    _agent_runner: Mailbox[AgentsMail]
    _open: OpenTurn | None = None
    _draft: Draft | None = None
    _saving: Draft | None = None
    _owner_retried: bool = False
    _watching: trio.CancelScope = Factory(trio.CancelScope)

    @property
    def turn(self) -> machine.Turn | None:
        return self._open.turn if self._open else None

    def recover(self) -> None:
        """Pick up from the store, which may be all that is left of a killed service."""
        self._store.unsaved = []
        self._open = view.open_turn(self._store)
        if current := self._open:
            turn = current.turn.id
            self._driver.post(Retire("Cognix restarted."))
            self._draft = Draft(self._store, self._message(current.reply))
            cards = [card for card in actions.of_turn(self._store, turn) if not card.beside]
            for card in cards:
                if card.state is actions.State.PENDING:
                    self.apply(machine.CardRaised(turn, card.id))
            self.apply(machine.Restarted(turn))
            for card in cards:
                if not card.is_open:
                    self.settle_steps(card.id)
                    self.apply(machine.CardSettled(turn, card.id))

    def apply(self, happened: machine.Input, entry: Entry | None = None) -> None:
        """One step of the machine: first all that is stored, then all that goes out."""
        turn, effects = machine.step(self.turn, happened, self._store.now())
        if turn == self.turn and not effects:
            return
        with self._store.transaction() as tx:
            current = self._open_turn(tx, turn, entry) if turn and entry else self._open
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

    def show_activity(self, preparing: Preparing) -> None:
        if self._open and self._live_draft(preparing.turn):
            self._open = evolve(self._open, activity=preparing.activity)
            with self._store.transaction(durable=False) as tx:
                view.save_turn(tx, self._open)

    def _live_draft(self, turn: str) -> Draft | None:
        live = self._open and self._open.turn.id == turn and self._open.turn.is_live
        return self._draft if live else None

    def hear(self, heard: Heard) -> None:
        if not (draft := self._live_draft(heard.turn)):
            return
        if draft.is_overgrown:
            self._driver.post(Retire("The reply grew past the limit of 32 MiB."))
            return
        draft.hear(heard.said)
        if self._saving is not draft:
            self._saving = draft
            self._tasks.start_soon(self._save_soon, draft)

    async def _save_soon(self, draft: Draft) -> None:
        await trio.sleep(draft.seconds_between_saves)
        await self._store.writable()
        if draft is self._draft:
            self._saving = None
            draft.save()

    def save_text(self) -> None:
        if self._draft and not self._store.is_locked:
            self._draft.drain()
            self._draft.save()

    def record_step(self, change: StepChanged) -> bool:
        draft, live = self._draft, self._live_draft(change.turn)
        if draft and (draft.has_step(change.step) or (live and live.has_room())):
            draft.record(change.step, change.result, change.files)
            return True
        return False

    def record_passages(self, sent: PassagesSent) -> None:
        if self._open and (draft := self._live_draft(sent.turn)):
            offered = tuple(Source(*redact([it.path, it.heading, it.url])) for it in sent.passages)
            self._open = evolve(self._open, offered=offered)
            with self._store.transaction(durable=False) as tx:
                view.save_turn(tx, self._open)
            step = Step(
                id=new_id("s"),
                tool="docs_search",
                label="docs_search: your message",
                state="done",
                summary=f"{len(offered)} sent with it",
                output=excerpt("\n".join(f"{it.path}: {it.heading}" for it in offered)),
            )
            draft.record(step)

    def link_step(self, link: StepHasAction) -> None:
        if link.pauses:
            self.apply(machine.CardRaised(link.turn, link.action))
        action = actions.get(self._store, link.action)
        if action and self._draft and self._draft.has_step(link.step):
            self._draft.record(step_of(link.step, action))

    def settle_steps(self, action_id: str) -> None:
        if self._draft and (action := actions.get(self._store, action_id)):
            for step in self._draft.steps_of(action_id):
                self._draft.record(step_of(step, action))

    def end_sign_in(self, *, cancelled: bool) -> bool:
        if not self._open or self._open.turn.phase is not machine.Phase.SIGNING_IN:
            return False
        self._owner_retried = not cancelled
        self.apply(machine.SignInEnded(self._open.turn.id, cancelled))
        return True

    def _open_turn(self, tx: Transaction, turn: machine.Turn, entry: Entry) -> OpenTurn:
        queue.remove(tx, entry.id)
        intake.add_question(tx, entry)
        reply = Message(
            id=new_id("m"),
            role="assistant",
            text="",
            turn=turn.id,
            created_at=tx.now,
            brain=intake.brain_for(
                entry,
                self._brains,
                self._hosts.screens,
                tx.now.astimezone(self._settings.current.zone),
            ),
        )
        messages.add(tx, reply)
        self._draft = Draft(self._store, reply)
        return OpenTurn(
            turn=turn,
            question=entry.id,
            reply=reply.id,
            brain=reply.brain,
            automation=bool(entry.automation),
            from_outside=entry.from_outside,
            queued_at=entry.queued_at,
            repeats=tuple(it.turn or "" for it in intake.originals(self._store, entry.edits)),
        )

    def _record(
        self, tx: Transaction, current: OpenTurn, effect: machine.Effect, entry: Entry | None
    ) -> OpenTurn:
        match effect:
            case machine.Run() if not entry:  # the owner may have swapped brains in the pause
                return evolve(current, brain=self._brains.name)
            case machine.AskSignIn(sign_in):
                self._ask_sign_in(tx, current, sign_in)
                return evolve(current, asked_sign_in=True)
            case machine.Close():
                self._close(tx, current, effect)
            case _:
                pass
        return current

    def _ask_sign_in(self, tx: Transaction, current: OpenTurn, sign_in: machine.SignIn) -> None:
        """A try that changed nothing needs no second note, unless the owner asked for that try."""
        text = f"{sign_in.where} Cognix never takes the secret; it goes on when you are done."
        [last] = messages.latest(self._store, 1)
        if not (current.asked_sign_in and sign_in.where in last.text):
            messages.add_note(tx, "credential", text, current.turn.id)
        elif self._owner_retried:
            messages.add_note(tx, "credential", f"Still refused. {sign_in.where}", current.turn.id)
        self._owner_retried = False

    def _close(self, tx: Transaction, current: OpenTurn, close: machine.Close) -> None:
        assert self._draft
        reply = self._draft.finish(
            tx, completed=close.outcome == "completed", offered=current.offered
        )
        if self._draft.says_unknown and not current.automation:
            gaps.record(tx, self._message(current.question).text)
        others = self._brains.catalog.others(current.brain) if close.outcome == "limit" else []
        write_ending(
            tx,
            evolve(reply, brain=current.brain or reply.brain),
            close,
            others,
        )
        if current.asked_sign_in and close.outcome == "completed":
            messages.add_note(tx, "resumed", _RESUMED, current.turn.id)
        if current.brain and (close.outcome == "completed" or reply.text or reply.steps):
            spend.add(tx, current.brain, turns=1)
        counts = current.brain and close.outcome == "completed" and self._draft.marked is not None
        if counts and self._brains.checks_drift:
            drift.count(self._store, tx, marked=bool(self._draft.marked))
        if current.brain and close.outcome == "completed" and FAILURE.read(self._store):
            FAILURE.write(tx, None)
            tx.emit("context.changed", {})
        if current.brain and close.outcome == "limit":
            known = close.resets_at if close.resets_at and close.resets_at > tx.now else None
            model = self._settings.current.model
            queue.set_hold(tx, Hold(current.brain, model, known or tx.now + UNKNOWN_RESET))
        elif current.brain and close.outcome == "completed" and queue.hold(self._store):
            queue.set_hold(tx, None)

    def _perform(self, current: OpenTurn, effect: machine.Effect) -> None:
        match effect:
            case machine.Run():
                self._run(current, effect)
            case machine.Interrupt():
                self._driver.overtake(Halt(current.turn.id))
            case machine.CancelCards():
                self._gate.post(Withdraw(current.turn.id))
            case machine.AskSignIn(sign_in):
                assert self._draft
                self._draft.end_retry("failed")
                self._watching = trio.CancelScope()
                self._tasks.start_soon(self._watch, self._watching, current.turn.id, sign_in)
            case machine.Close():
                self._draft = self._saving = None
        if effect in (machine.Interrupt(), machine.Close("stopped")):
            self._agent_runner.overtake(TurnStopped(current.turn.id))

    def _run(self, current: OpenTurn, run: machine.Run) -> None:
        assert self._draft
        catalog, turn, question = (
            self._brains.catalog,
            current.turn.id,
            self._message(current.question),
        )
        self._draft.hear(Paragraph())
        try:
            if refusal := obstacle(self._store, self._settings.current, current.brain):
                raise refusal
            if current.brain:
                brain = catalog.require(current.brain)
                order = Answer(
                    turn, brain, question, current.reply, run.results, run.sign_in, current.repeats
                )
                self._tasks.start_soon(
                    answering.ask_brain, order, self._briefing, catalog, self._driver, self._thread
                )
            elif run != machine.Run():  # the receipts say what happened
                self._thread.post(machine.RunEnded(turn, Ended("completed")))
            elif current.automation:
                raise RequestError("no_brain", f"An automation needs a brain. {catalog.advice()}")
            elif shortcut := shortcuts.recognise(
                question.text, self._hosts.screens, brainless=True
            ):
                self._tasks.start_soon(self._local.answer, turn, shortcut)
            else:
                search = shortcuts.SearchDocs(question.text, is_question=True)
                advice = catalog.advice()
                self._tasks.start_soon(self._local.answer, turn, search, advice)
        except RequestError as refusal:
            self._thread.post(machine.RunEnded(turn, Ended("failed", str(refusal))))

    async def _watch(self, scope: trio.CancelScope, turn: str, sign_in: machine.SignIn) -> None:
        with scope:
            await wait_for_change(sign_in)
            await self._thread.send(machine.SignInEnded(turn))

    def _message(self, message_id: str) -> Message:
        message = messages.get(self._store, message_id)
        assert message
        return message
