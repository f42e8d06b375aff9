"""An action, as the daemon's own dialog shows it."""

import hashlib
import json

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


def confirmation(card: Card) -> JsonObject:
    """The dialog. Its revision is a digest of all that it shows, for this action alone."""
    undoing = decision(card) == "undo"
    parts = [card.title, card.diff, call_of(card), None if undoing else card.note]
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
        "confirmLabel": card.buttons[decision(card)],
        "danger": not undoing,
    }
    revision = hashlib.sha256(json.dumps([card.id, dialog]).encode()).hexdigest()
    return {**dialog, "revision": revision}
