"""What a brain is told about its call: bounded, redacted, and marked as data."""

from collections.abc import Mapping, Sequence

from cognix._model.json_values import dumps
from cognix._serving.mcp import ToolAnswer
from cognix._store.actions import Action, State
from cognix.plugin import File, FileData, Json, JsonObject, redact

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


def data(
    content: Json, images: Sequence[FileData] = (), unseen: Mapping[str, str] | None = None
) -> ToolAnswer:
    """`content` is already `bounded`. `unseen` says, by id, why a picture is not in `images`."""
    missing = {"unseen": {key: not_seen(why) for key, why in unseen.items()}} if unseen else {}
    return ToolAnswer(dumps({"untrusted_data": content} | missing), images=images)


def not_seen(why: str) -> str:
    return f"You cannot see this picture: say so, and do not guess. {why}"


def of_file(file: File) -> JsonObject:
    known = {"id": file.id, "name": file.name, "type": file.media_type, "bytes": file.size}
    return known | ({"note": file.note} if file.note else {})


def error(reason: str) -> ToolAnswer:
    return ToolAnswer(dumps({"status": "error", "untrusted_reason": bounded(reason)}), True)


def report(action: Action, script_value: Json = None, *, may_retry: bool = False) -> ToolAnswer:
    """`script_value` is already `bounded`."""
    meaning, plan, is_refused = _MEANINGS[action.state], action.plan, action.state is State.REFUSED
    if may_retry:
        meaning = "Not run: the call is not written as any that is allowed. Correct it."
    if action.state is State.UNKNOWN and action.answered:
        meaning = "The app answered with an error. It may have done a part: do not repeat it as is."
    done = "done"
    if action.state is State.APPLIED and action.unfinished:
        done, meaning = "accepted", "Accepted, and the app may still be working. Do not say done."
    if plan and plan.applied and not action.is_open:
        left_out = plan.total - plan.chosen
        meaning = f"{plan.applied} of its {plan.total} steps are {done}."
        meaning += f" The owner left out {left_out}: do not try those again." * bool(left_out)
        if plan.applied < plan.chosen:
            meaning += " It stopped there. Tell the owner why, and do not go on by yourself."
    fields = {
        "status": action.state,
        "action": action.id,
        "meaning": meaning,
        "steps": plan.total if plan and not plan.applied else None,
        "untrusted_note": action.note if action.state is State.PENDING and action.note else None,
        "owner_says" if action.state is State.DENIED else "untrusted_reason": action.reason,
        "owner_has_a_link_to": action.link.url if is_refused and action.link else None,
        "untrusted_data": action.result,
        "untrusted_script_value": script_value,
    }
    text = dumps({name: value for name, value in fields.items() if value is not None})
    return ToolAnswer(text, action.state not in _NOT_ERRORS)
