"""How a turn's end is written into the thread."""

from collections.abc import Sequence
from datetime import tzinfo

from attrs import evolve

from cognix._model.errors import CUT_SHORT, LIMIT_REACHED
from cognix._model.json_values import storable
from cognix._model.messages import Message, NoteKind, Outcome
from cognix._store import messages
from cognix._store.database import Transaction
from cognix._timeline.turn import Close
from cognix.plugin import redact

_MAX_REASON_CHARACTERS = 2000


def write_ending(tx: Transaction, reply: Message, close: Close, others: Sequence[str]) -> None:
    """Save the reply, and the note that says why it is not whole. `others` are usable brains."""
    reason = storable(redact(close.reason)).strip()[:_MAX_REASON_CHARACTERS]
    outcome: Outcome
    kind: NoteKind
    match close.outcome:
        case "completed":
            messages.finish(tx, evolve(reply, outcome="completed"))
            if not (reply.text.strip() or reply.steps):
                messages.add_note(
                    tx, "failed", "The brain gave no answer.", reply.turn, can_continue=True
                )
            return
        case "stopped":
            outcome, kind, reason = "interrupted", "stopped", "Stopped by you."
        case "restarted":
            outcome, kind = "interrupted", "stopped"
            reason = f"Interrupted: {CUT_SHORT} before it finished."
        case "limit":
            outcome, kind, reason = "limit", "limit", _limit(close, reason, others, tx.zone)
        case "failed":
            outcome, kind, reason = "failed", "failed", reason or "The brain failed."

    can_continue = close.outcome in ("failed", "restarted")
    why = evolve(
        messages.note(tx, kind, reason, reply.turn),
        reason=reason,
        resets_at=close.resets_at,
        can_continue=can_continue,
    )
    if close.outcome == "stopped" and not (reply.text or reply.thinking or reply.steps):
        messages.finish(tx, evolve(why, id=reply.id, brain=reply.brain, outcome=outcome))
        return
    messages.finish(
        tx,
        evolve(
            reply,
            outcome=outcome,
            reason=reason,
            resets_at=close.resets_at,
            can_continue=can_continue,
        ),
    )
    messages.add(tx, why)


def _limit(close: Close, reason: str, others: Sequence[str], zone: tzinfo | None) -> str:
    sentences = [LIMIT_REACHED]
    if close.resets_at:
        sentences.append(f"It resets at {close.resets_at.astimezone(zone):%H:%M on %d %b (%Z)}.")
    elif reason:
        sentences.append(f"It said: {reason.rstrip('.')}.")
    if others:
        sentences.append(f"To go on now, switch to another installed brain: {', '.join(others)}.")
    return " ".join(sentences)
