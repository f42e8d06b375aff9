"""The conversation's health as every surface sees it, and why a way out cannot be taken."""

from cognix._convert import records
from cognix._driver.plan import Plan
from cognix._errors import Refusal
from cognix._parts import Parts
from cognix._store import messages
from cognix._store.context import FAILURE, RUNNING, SUMMARY, Chore
from cognix._thread.intake import obstacle
from cognix._thread.view import open_turn
from cognix.plugin import JsonObject

from . import drift, occupancy


def context_view(parts: Parts) -> JsonObject:
    store, brain = parts.store, parts.brain_name()
    usage = parts.saved(brain).usage if brain else None
    advice, running = usage and occupancy.advice(usage), RUNNING.read(store)
    summarize, hand_off = objection(parts, "summarize"), objection(parts, "hand_off")
    return {
        "usage": records.unstructure(usage),
        "advice": advice,
        "drifting": drift.is_drifting(store, parts.config, parts.settings.current),
        "chore": running and running.chore,
        "error": records.unstructure(FAILURE.read(store)),
        "summarize": str(summarize) if summarize else advice,
        "hand_off": hand_off and str(hand_off),
    }


def objection(parts: Parts, chore: Chore) -> Refusal | None:
    store = parts.store
    if RUNNING.read(store):
        return Refusal("busy", "A summary is being written already.")
    if open_turn(store):
        return Refusal("busy", "Cognix is working. Wait for the turn to end, or stop it.")
    if not (name := parts.brain_name()):
        return Refusal("no_brain", "There is no brain to write a summary.")
    if refusal := obstacle(store, parts.settings.current, name):
        return refusal
    try:
        plan = Plan.now(parts, parts.brains.require(name))
    except Refusal as refusal:
        return refusal
    saved, summary = parts.saved(name), SUMMARY.read(store)
    if chore == "summarize" and not (saved.usage and saved.seen and saved.digest == plan.digest()):
        return Refusal("conflict", "There is no history to summarize: the session is fresh.")
    recent = messages.conversation(store, 50, after=summary.position if summary else 0)
    if chore == "hand_off" and not any(message.role == "assistant" for message in recent):
        return Refusal("conflict", "There is nothing to hand off: the conversation is fresh.")
    return None
