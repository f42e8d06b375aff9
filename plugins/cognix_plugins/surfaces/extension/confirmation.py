"""An action, as the daemon's own dialog shows it."""

import hashlib
import json
from collections.abc import Sequence

from attrs import frozen

from cognix.client import ApiError, Card
from cognix.plugin import JsonObject

from .._shared.api import call_of, is_edits, steps_in

MAX_CHARACTERS = 8000


@frozen
class Choice:
    """What the owner chose on the page, before the dialog opened."""

    skip: Sequence[int] = ()
    only: Sequence[int] = ()
    option: str | None = None


_NO_CHOICE = Choice()


def decision(card: Card) -> str:
    """Return what the dialog decides: `confirm` or `undo`."""
    for name in ("confirm", "undo"):
        if name in card.buttons:
            return name
    if card.undo_card:
        raise ApiError(409, "conflict", "Its Undo has a card of its own. Decide on that one.")
    raise ApiError(409, "conflict", f"There is nothing to confirm. {card.headline}: {card.title}")


def confirmation(card: Card, choice: Choice = _NO_CHOICE) -> JsonObject:
    """The dialog. Its revision is a digest of all that it shows, for this action alone."""
    undoing, skip, only = decision(card) == "undo", choice.skip, choice.only
    if skip and (undoing or max(skip) >= len(card.steps)):
        raise ApiError(400, "invalid", "This card has no such step to leave out.")
    if only and not (undoing and max(only) < len(card.steps)):
        raise ApiError(400, "invalid", "This card has no such step to undo.")
    label, chosen = card.options.get(choice.option or "", card.buttons[decision(card)]), []
    if left_out := sorted({*skip, *(() if undoing else steps_in(card, "skipped"))}):
        label += f" {len(card.steps) - len(left_out)} of {len(card.steps)}"
        chosen.append(f"Steps that you left out: {', '.join(str(at + 1) for at in left_out)}.")
    if only:
        label += f" {len(only)} of {len(card.steps)}"
        chosen += [f"Only step {at + 1}: {card.steps[at].title}" for at in only]
    note = card.note if is_edits(card) or not undoing else None
    parts = [card.title, *chosen, card.diff, call_of(card), note]
    message = "\n\n".join(filter(None, parts))
    if len(message) > MAX_CHARACTERS:
        raise ApiError(
            413,
            "too_large",
            "This card is too long for PiCode's dialog. "
            "Decide it in the terminal (`cognix`) or in the browser (`cognix open`).",
        )
    dialog = {
        "title": "Undo what Cognix did?" if undoing else card.headline,
        "message": message,
        "confirmLabel": label,
        "danger": not undoing,
    }
    revision = hashlib.sha256(json.dumps([card.id, choice.option, dialog]).encode()).hexdigest()
    return {**dialog, "revision": revision}
