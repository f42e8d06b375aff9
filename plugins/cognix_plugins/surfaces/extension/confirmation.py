"""An action, as the daemon's own dialog shows it."""

import hashlib
import json
from collections.abc import Sequence

from cognix.client import ApiError, Card
from cognix.plugin import JsonObject

from .._shared.api import call_of

MAX_CHARACTERS = 8000


def decision(card: Card) -> str:
    """Return what the dialog decides: `confirm` or `undo`."""
    for name in ("confirm", "undo"):
        if name in card.buttons:
            return name
    if card.undo_card:
        raise ApiError(409, "conflict", "Its Undo has a card of its own. Decide on that one.")
    raise ApiError(409, "conflict", f"There is nothing to confirm. {card.headline}: {card.title}")


def confirmation(card: Card, skip: Sequence[int] = ()) -> JsonObject:
    """The dialog. Its revision is a digest of all that it shows, for this action alone."""
    undoing = decision(card) == "undo"
    if skip and (undoing or max(skip) >= len(card.steps)):
        raise ApiError(400, "invalid", "This card has no such step to leave out.")
    label, left_out = card.buttons[decision(card)], None
    if skip:
        label += f" {len(card.steps) - len(skip)} of {len(card.steps)}"
        left_out = f"Steps that you left out: {', '.join(str(at + 1) for at in skip)}."
    parts = [card.title, left_out, card.diff, call_of(card), None if undoing else card.note]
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
    revision = hashlib.sha256(json.dumps([card.id, dialog]).encode()).hexdigest()
    return {**dialog, "revision": revision}
