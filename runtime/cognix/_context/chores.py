"""Summarize and Hand off. Each runs beside the thread, which queues messages until it is over."""

import contextlib

import trio
from attrs import evolve

from cognix._convert import storable
from cognix._driver.configured import Configured
from cognix._driver.mail import Errand, Recheck, Retire
from cognix._driver.saved import Saved, saved_slot
from cognix._errors import CUT_SHORT, Refusal, cause_of
from cognix._parts import Parts
from cognix._store import messages, spend
from cognix._store.context import FAILURE, RUNNING, SUMMARY, Chore, Failure, Running, Summary, Usage
from cognix._store.database import Transaction, new_id
from cognix._thread.intake import obstacle
from cognix._thread.mail import Review
from cognix.plugin import Screen, ToolError, redact

from . import occupancy
from .marker import MARKER
from .view import objection

CHORE_SECONDS = 120.0
_LAST_CHARACTERS = 1000
SEED_CHARACTERS = 16_000
"""A longer summary would crowd the new session, and goes to a file instead."""


class Failed(Exception):
    pass


def recover(parts: Parts) -> None:
    if running := RUNNING.read(parts.store):
        parts.driver.overtake(Retire("Cognix restarted."))
        _fail(parts, running, f"{CUT_SHORT} before it was done.")


def begin(parts: Parts, chore: Chore, tasks: trio.Nursery) -> None:
    if refusal := objection(parts, chore):
        raise refusal
    brain, running = parts.brains.require(parts.brain_name() or ""), Running(chore)
    with parts.store.transaction() as tx:
        if chore == "hand_off":
            marker = messages.note(tx, "handoff", "Preparing the hand-off…", None)
            messages.add(tx, marker)
            running = Running(chore, marker.id)
        RUNNING.write(tx, running)
        FAILURE.write(tx, None)
        tx.emit("context.changed", {})
    tasks.start_soon(_carry_out, parts, running, brain)


async def _carry_out(parts: Parts, running: Running, brain: Configured) -> None:
    try:
        with trio.fail_after(CHORE_SECONDS):
            if running.chore == "hand_off":
                await _hand_off(parts, running, brain)
            else:
                await _summarize(parts, brain)
    except trio.TooSlowError:
        parts.driver.overtake(Retire("It ran out of time."))
        await parts.store.writable()
        _fail(parts, running, f"It was not done within {CHORE_SECONDS:g} seconds.")
    except (Failed, Refusal, ToolError) as error:
        await parts.store.writable()
        _fail(parts, running, str(error))
    parts.driver.overtake(Recheck())
    await parts.thread.send(Review())


async def _summarize(parts: Parts, brain: Configured) -> None:
    before, summary = parts.saved(brain.name).usage, None
    assert before
    if "compact" in brain.declared.can:
        await _ask(parts, Errand(new_id("t"), brain, compact=True))
        after = parts.saved(brain.name).usage or before
    else:
        summary = await _written(parts, brain)
        after = occupancy.seeded(before, summary.text)
    if after.used >= before.used:
        raise Failed("The summary did not make the conversation any smaller.")
    about = "about " * bool(summary or {"messages", "window"} <= {*after.estimated})
    text = f"Summarized: from {about}{before.used:,} to {about}{after.used:,} tokens."
    with parts.store.transaction() as tx:
        if summary:
            _seed(parts, tx, brain, summary, after)
        messages.add(tx, messages.note(tx, "compacted", text, None))
        _done(tx)


async def _hand_off(parts: Parts, running: Running, brain: Configured) -> None:
    """The brain only writes. Where that goes is decided here, so it cannot promise what is not."""
    before = parts.saved(brain.name).usage
    summary, name = await _written(parts, brain), parts.brain_name()
    fits = len(summary.text) <= SEED_CHARACTERS
    can_go_on = bool(name) and not obstacle(parts.store, parts.settings.current, name)
    links: tuple[Screen, ...] = ()
    if fits and can_go_on:
        text = "Handed off. The next message starts a fresh session, from the brain's summary."
        with contextlib.suppress(ToolError):  # only a copy to read: the shelf may be full
            links = (_publish(parts, summary, "Read the summary"),)
    else:
        why = "no brain can run now" if fits else "it is too long to start a session with"
        text = f"The summary is in a file, since {why}."
        links = (_publish(parts, summary, "Download the summary"),)
    marker = messages.get(parts.store, running.marker or "")
    assert marker
    with parts.store.transaction() as tx:
        if fits and can_go_on:
            _seed(parts, tx, brain, summary, before and occupancy.seeded(before, summary.text))
        messages.finish(tx, evolve(marker, text=text, outcome="completed", links=links))
        _done(tx)


async def _written(parts: Parts, brain: Configured) -> Summary:
    [last] = messages.latest(parts.store, 1)
    errand = Errand(new_id("t"), brain, compact=False)
    await _ask(parts, errand)
    if not (text := "".join(errand.said).replace(MARKER, "").replace("\0", "").strip()):
        raise Failed("The brain wrote no summary.")
    # However poor the summary is, the next session knows what was last being said.
    asked = [it for it in messages.conversation(parts.store, 20, after=0) if it.role == "owner"]
    text += "".join(
        f"\n\nThe owner's last message: {it.text[:_LAST_CHARACTERS]}" for it in asked[-1:]
    )
    return Summary(
        storable(redact(text, doubtful=False)), messages.position(parts.store, last.id) or 0
    )


async def _ask(parts: Parts, errand: Errand) -> None:
    ended = await errand.ask(parts.driver)
    if ended.outcome != "completed":
        raise Failed(cause_of(ended))
    await parts.store.writable()
    with parts.store.transaction(durable=False) as tx:
        spend.add(tx, errand.brain.name, turns=1)


def _publish(parts: Parts, summary: Summary, title: str) -> Screen:
    return Screen("artifact", title, parts.artifacts.put(summary.text, name="hand-off.txt")["url"])


def _seed(
    parts: Parts, tx: Transaction, brain: Configured, summary: Summary, usage: Usage | None
) -> None:
    SUMMARY.write(tx, summary)
    saved = parts.saved(brain.name)
    saved_slot(brain.name).write(tx, Saved(model=saved.model, models=saved.models, usage=usage))


def _fail(parts: Parts, running: Running, reason: str) -> None:
    reason = storable(redact(reason))
    with parts.store.transaction() as tx:
        if marker := messages.get(parts.store, running.marker or ""):
            text = f"The hand-off failed, and no summary was kept. {reason}"
            messages.finish(tx, evolve(marker, text=text, outcome="failed", reason=reason))
        FAILURE.write(tx, Failure(running.chore, reason, tx.now))
        _done(tx)


def _done(tx: Transaction) -> None:
    RUNNING.write(tx, None)
    tx.emit("context.changed", {})
