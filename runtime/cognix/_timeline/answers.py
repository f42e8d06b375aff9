"""What a brain is told about its call: bounded, redacted, and marked as data."""

from cognix._model.json_values import dumps
from cognix._serving.mcp import ToolAnswer
from cognix._store.actions import Action, State
from cognix.plugin import Json, redact

MAX_CHARACTERS = 24_000

_MEANINGS = {
    State.PENDING: "Not run yet: the owner has a card. Say so and end your reply; do not call "
    "again. You will be told the result.",
    State.RUNNING: "Confirmed and still running. End your reply; you will be told the result.",
    State.UNDOING: "It was applied, and the owner is undoing it.",
    State.APPLIED: "Done.",
    State.DENIED: "Not run: the owner denied it. Do not try again unless they ask.",
    State.CANCELLED: "Not run: the turn was stopped.",
    State.EXPIRED: "Not run: the card expired with no answer.",
    State.STALE: "Not run: the target changed after the card was drawn.",
    State.REFUSED: "Not run: refused by the gate. Do not look for another way.",
    State.FAILED: "It failed, and changed nothing.",
    State.UNDONE: "It was applied, and the owner has undone it.",
    State.UNKNOWN: "Outcome unknown: it may or may not have happened. Check, and do not repeat it.",
}
_NOT_ERRORS = (State.PENDING, State.RUNNING, State.APPLIED)


def bounded(content: Json) -> Json:
    """Redacted before it is cut, since half a secret would no longer be recognised."""
    content = redact(content)
    text = content if isinstance(content, str) else dumps(content)
    if len(text) <= MAX_CHARACTERS:
        return content
    return {
        "truncated": f"Only the first {MAX_CHARACTERS} of {len(text)} characters. Ask for less.",
        "start": text[:MAX_CHARACTERS],
    }


def data(content: Json) -> ToolAnswer:
    """`content` is already `bounded`."""
    return ToolAnswer(dumps({"untrusted_data": content}))


def error(reason: str) -> ToolAnswer:
    return ToolAnswer(dumps({"status": "error", "untrusted_reason": bounded(reason)}), True)


def report(action: Action) -> ToolAnswer:
    fields = {
        "status": action.state,
        "action": action.id,
        "meaning": _MEANINGS[action.state],
        "untrusted_reason": action.reason,
        "untrusted_data": action.result,
    }
    text = dumps({name: value for name, value in fields.items() if value is not None})
    return ToolAnswer(text, action.state not in _NOT_ERRORS)
