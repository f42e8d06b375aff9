"""Summarize and Hand off. Each runs beside the thread, which queues messages until it is over."""

import contextlib

import trio
from attrs import evolve, frozen

from cognix._actors import Mailbox
from cognix._brains import occupancy
from cognix._brains.choice import BrainChoice
from cognix._brains.configured import ConfiguredBrain
from cognix._brains.conversation import cause_of
from cognix._brains.saved import SavedSession, saved_slot
from cognix._limits import obstacle
from cognix._mail.driver import DriverMail, Errand, Recheck, Retire
from cognix._mail.thread import Review, ThreadMail
from cognix._model.convert import records
from cognix._model.errors import CUT_SHORT, RequestError
from cognix._model.json_values import storable
from cognix._model.marker import MARKER
from cognix._store import messages, spend
from cognix._store.context import (
    FAILURE,
    RUNNING,
    SUMMARY,
    Failure,
    Running,
    Summary,
    SummaryKind,
    Usage,
)
from cognix._store.database import Store, Transaction, new_id
from cognix._store.settings import SettingsTable
from cognix._store.texts import Artifacts
from cognix._timeline.view import open_turn
from cognix.plugin import JsonObject, Screen, ToolError, redact

from . import drift

SUMMARY_SECONDS = 120.0
_LAST_CHARACTERS = 1000
SEED_CHARACTERS = 16_000
"""A longer summary would crowd the new session, and goes to a file instead."""


class Failed(Exception):
    pass


@frozen
class Summaries:
    """Says how full the brain's context is, and has the brain summarize it or hand it off."""

    _store: Store
    _settings: SettingsTable
    _brains: BrainChoice
    _artifacts: Artifacts
    _driver: Mailbox[DriverMail]

    def view(self) -> JsonObject:
        """What `GET /context` gives."""
        store, running = self._store, RUNNING.read(self._store)
        usage, advice = self._usage_and_advice()
        summarize, hand_off = self._objection("summarize"), self._objection("hand_off")
        return {
            "usage": records.unstructure(usage),
            "advice": advice,
            "drifting": drift.is_drifting(store, self._brains),
            "chore": running and running.chore,
            "error": records.unstructure(FAILURE.read(store)),
            "summarize": str(summarize) if summarize else advice,
            "hand_off": hand_off and str(hand_off),
        }

    def _usage_and_advice(self) -> tuple[Usage | None, str | None]:
        """As it was last measured, less the messages of a session that is gone."""
        name = self._brains.name
        if not (usage := self._brains.saved(name).usage if name else None):
            return None, None
        if self._brains.has_session:
            return usage, occupancy.advice(usage)
        summary = SUMMARY.read(self._store)
        return occupancy.seeded(usage, summary.text if summary else ""), None

    def _objection(self, kind: SummaryKind) -> RequestError | None:
        store = self._store
        if RUNNING.read(store):
            return RequestError("busy", "A summary is being written already.")
        if open_turn(store):
            return RequestError("busy", "Cognix is working. Wait for the turn to end, or stop it.")
        if not (name := self._brains.name):
            return RequestError("no_brain", "There is no brain to write a summary.")
        if refusal := obstacle(store, self._settings.current, name):
            return refusal
        try:
            self._brains.catalog.require(name)
        except RequestError as refusal:
            return refusal
        saved, summary = self._brains.saved(name), SUMMARY.read(store)
        if kind == "summarize" and not (saved.usage and self._brains.has_session):
            return RequestError(
                "conflict", "There is no history to summarize: the next message starts afresh."
            )
        recent = messages.conversation(store, 50, after=summary.position if summary else 0)
        if kind == "hand_off" and not any(message.role == "assistant" for message in recent):
            return RequestError(
                "conflict", "There is nothing to hand off: the conversation is fresh."
            )
        return None

    def recover(self) -> None:
        if running := RUNNING.read(self._store):
            self._driver.post(Retire("Cognix restarted."))
            self._fail(running, f"{CUT_SHORT} before it was done.")

    def begin(self, kind: SummaryKind, tasks: trio.Nursery, thread: Mailbox[ThreadMail]) -> None:
        if refusal := self._objection(kind):
            raise refusal
        brain, running = self._brains.catalog.require(self._brains.name or ""), Running(kind)
        with self._store.transaction() as tx:
            if kind == "hand_off":
                marker = messages.add_note(tx, "handoff", "Preparing the hand-off…", None)
                running = Running(kind, marker.id)
            RUNNING.write(tx, running)
            FAILURE.write(tx, None)
            tx.emit("context.changed", {})
        tasks.start_soon(self._carry_out, running, brain, thread)

    async def _carry_out(
        self, running: Running, brain: ConfiguredBrain, thread: Mailbox[ThreadMail]
    ) -> None:
        try:
            with trio.fail_after(SUMMARY_SECONDS):
                if running.chore == "hand_off":
                    await self._hand_off(running, brain)
                else:
                    await self._summarize(brain)
        except trio.TooSlowError:
            self._driver.post(Retire("It ran out of time."))
            await self._store.writable()
            self._fail(running, f"It was not done within {SUMMARY_SECONDS:g} seconds.")
        except (Failed, RequestError, ToolError) as error:
            await self._store.writable()
            self._fail(running, str(error))
        self._driver.nudge(Recheck())
        await thread.send(Review())

    async def _summarize(self, brain: ConfiguredBrain) -> None:
        before, summary = self._brains.saved(brain.name).usage, None
        assert before
        if "compact" in brain.declared.can:
            await self._ask(Errand(new_id("t"), brain, compact=True))
            after = self._brains.saved(brain.name).usage or before
        else:
            summary = await self._written(brain)
            after = occupancy.seeded(before, summary.text)
        if after.used >= before.used:
            raise Failed("The summary did not make the conversation any smaller.")
        about = "about " if summary or {"messages", "window"} <= {*after.estimated} else ""
        text = f"Summarized: from {about}{before.used:,} to {about}{after.used:,} tokens."
        with self._store.transaction() as tx:
            if summary:
                self._seed(tx, brain, summary)
            messages.add_note(tx, "compacted", text, None)
            drift.start_over(tx)
            _done(tx)

    async def _hand_off(self, running: Running, brain: ConfiguredBrain) -> None:
        """The brain only writes. This decides where that goes, and tells the owner."""
        summary, name = await self._written(brain), self._brains.name
        fits = len(summary.text) <= SEED_CHARACTERS
        can_go_on = bool(name) and not obstacle(self._store, self._settings.current, name)
        links: tuple[Screen, ...] = ()
        if fits and can_go_on:
            text = "Handed off. The next message starts a fresh session, from the brain's summary."
            with contextlib.suppress(ToolError):  # only a copy to read: there may be no room for it
                links = (self._publish(summary, "Read the summary", "hand-off.md"),)
        else:
            why = "no brain can run now" if fits else "it is too long to start a session with"
            text = f"The summary is in a file, since {why}."
            links = (self._publish(summary, "Download the summary", "hand-off.txt"),)
        marker = messages.get(self._store, running.marker or "")
        assert marker
        with self._store.transaction() as tx:
            if fits and can_go_on:
                self._seed(tx, brain, summary)
                drift.start_over(tx)
            messages.finish(tx, evolve(marker, text=text, outcome="completed", links=links))
            _done(tx)

    async def _written(self, brain: ConfiguredBrain) -> Summary:
        position = messages.last_position(self._store)
        errand = Errand(new_id("t"), brain, compact=False)
        await self._ask(errand)
        if not (text := "".join(errand.said).replace(MARKER, "").replace("\0", "").strip()):
            raise Failed("The brain wrote no summary.")
        # However poor the summary is, the next session knows what was last being said.
        asked = [it for it in messages.conversation(self._store, 20, after=0) if it.role == "owner"]
        text += "".join(
            f"\n\nThe owner's last message: {it.text[:_LAST_CHARACTERS]}" for it in asked[-1:]
        )
        return Summary(storable(redact(text, doubtful=False)), position)

    async def _ask(self, errand: Errand) -> None:
        ended = await errand.ask(self._driver)
        if ended.outcome != "completed":
            raise Failed(cause_of(ended))
        await self._store.writable()
        with self._store.transaction(durable=False) as tx:
            spend.add(tx, errand.brain.name, turns=1)

    def _publish(self, summary: Summary, title: str, name: str) -> Screen:
        return Screen("artifact", title, self._artifacts.put(summary.text, name=name)["url"])

    def _seed(self, tx: Transaction, brain: ConfiguredBrain, summary: Summary) -> None:
        SUMMARY.write(tx, summary)
        saved = self._brains.saved(brain.name)
        saved_slot(brain.name).write(
            tx, SavedSession(model=saved.model, models=saved.models, usage=saved.usage)
        )

    def _fail(self, running: Running, reason: str) -> None:
        reason = storable(redact(reason))
        with self._store.transaction() as tx:
            if marker := messages.get(self._store, running.marker or ""):
                text = f"The hand-off failed, and no summary was kept. {reason}"
                messages.finish(tx, evolve(marker, text=text, outcome="failed", reason=reason))
            FAILURE.write(tx, Failure(running.chore, reason, tx.now))
            _done(tx)


def _done(tx: Transaction) -> None:
    RUNNING.write(tx, None)
    tx.emit("context.changed", {})
