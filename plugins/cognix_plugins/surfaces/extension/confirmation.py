"""An action, as the daemon's own dialog shows it."""

import hashlib
import json

from cognix.client import ApiError
from cognix.plugin import JsonObject

from .._shared.records import call_of

MAX_CHARACTERS = 8000


def decision(action: JsonObject) -> str:
    """What there is to decide: `confirm` or `undo`."""
    if action["state"] == "pending":
        return "confirm"
    if action["can_undo"]:
        return "undo"
    if action["undo_card"]:
        raise ApiError(409, "conflict", "Its Undo has a card of its own. Decide on that one.")
    standing = action["verdict"] or "Running"
    raise ApiError(409, "conflict", f"There is nothing to confirm. {standing}: {action['title']}")


def confirmation(action: JsonObject) -> JsonObject:
    """The dialog. Its revision is a digest of all that it shows, for this action alone."""
    undoing = decision(action) == "undo"
    parts = [action["title"], action["diff"], call_of(action), None if undoing else action["note"]]
    message = "\n\n".join(filter(None, parts))
    if len(message) > MAX_CHARACTERS:
        raise ApiError(
            413,
            "too_large",
            "This card is too long for PiCode's dialog. "
            "Decide it in the terminal (`cognix`) or in the browser (`cognix open`).",
        )
    dialog = {
        "title": "Undo what Cognix did?" if undoing else "Let Cognix do this?",
        "message": message,
        "confirmLabel": "Undo" if undoing else "Confirm",
        "danger": not undoing,
    }
    revision = hashlib.sha256(json.dumps([action["id"], dialog]).encode()).hexdigest()
    return {**dialog, "revision": revision}
