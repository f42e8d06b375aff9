"""How an action is shown. Every word comes from the stored call and its real target."""

import difflib
import json
from collections.abc import Sequence

from attrs import evolve

from cognix._convert import dumps, records, storable
from cognix._store.actions import Action, State
from cognix._store.messages import Step
from cognix.plugin import Edit, Json, JsonObject, redact, visible

_LABEL_CHARACTERS = 100
_EXCERPT_CHARACTERS = 4000
_SHORT_LIST_CHARACTERS = 60
_RECEIPTS = {
    State.APPLIED: "Done",
    State.DENIED: "Denied, not run",
    State.CANCELLED: "Cancelled, not run",
    State.EXPIRED: "Expired, not run",
    State.STALE: "Stale, not run",
    State.REFUSED: "Refused, not run",
    State.FAILED: "Failed",
    State.UNDONE: "Undone",
    State.UNKNOWN: "Outcome unknown",
}


def card(action: Action) -> JsonObject:
    """The action as surfaces get it. Nothing in it is cut, and nothing is invisible."""
    return {
        "id": action.id,
        "class": int(action.risk),
        "state": State.RUNNING if action.state is State.UNDOING else action.state,
        "call": _visible({"tool": action.tool, "arguments": action.arguments}),
        "title": _unbroken(action.title),
        "diff": visible(action.diff) if action.diff else _diff(action.before, action.after),
        "expires_at": records.unstructure(action.expires_at),
        "turn": action.turn or None,
        "created_at": records.unstructure(action.created_at),
        "by": _by(action),
        "surface": action.surface,
        "reason": action.reason and _unbroken(action.reason),
        "link": records.unstructure(action.link),
        "can_undo": action.state is State.APPLIED and action.undo is not None,
        "agent": action.agent,
        "beside": action.beside,
    }


def receipt(action: Action) -> str:
    allowed = action.agent and action.state is State.APPLIED
    text = f"{'Allowed' if allowed else _RECEIPTS[action.state]}: {action.title} ({_by(action)})."
    return _unbroken(f"{text} {action.reason}" if action.reason else text)


def label(tool: str, arguments: JsonObject) -> str:
    """A step's quiet line, such as `docs_search: change the theme`."""
    words = " ".join(v if isinstance(v, str) else dumps(v) for v in redact(arguments).values())
    return brief(f"{tool}: {words}" if words else tool)


def brief(text: str) -> str:
    text = " ".join(storable(redact(text)).split())
    return visible(text if len(text) <= _LABEL_CHARACTERS else f"{text[:_LABEL_CHARACTERS]}…")


def excerpt(value: Json) -> str:
    """What a step shows when it is opened. `value` is already redacted."""
    value = value or ""
    text = (
        value
        if isinstance(value, str)
        else json.dumps(value, indent=1, ensure_ascii=False, default=str)
    )
    cut = storable(text[:_EXCERPT_CHARACTERS]).replace("\0", "")
    return cut if len(text) <= _EXCERPT_CHARACTERS else f"{cut}\n…"


def step_of(step: Step, action: Action) -> Step:
    """A step that shows its action as it stands."""
    step = evolve(step, action=action.id, summary=action.state.value)
    match action.state:
        case State.PENDING if action.beside:
            return evolve(step, state="done", summary="its card waits for you")
        case State.PENDING | State.RUNNING:
            return evolve(step, state="pending", summary="waiting for you")
        case State.APPLIED | State.UNDOING | State.UNDONE:
            return evolve(step, state="done")
        case State.FAILED | State.UNKNOWN:
            return evolve(step, state="failed")
        case _:
            return evolve(step, state="refused")


def _by(action: Action) -> str:
    words = [
        "by the agent" if action.agent else "by an automation" if action.beside else "by Cognix"
    ]
    if action.confirmed_on:
        words.append(f"confirmed by you on {action.confirmed_on}")
    if action.state in (State.DENIED, State.UNDONE):
        words.append(f"{action.state} by you on {action.surface}")
    return ", ".join(words)


def diff_of(edits: Sequence[Edit]) -> str:
    return "\n".join(
        line
        for edit in edits
        for line in difflib.unified_diff(
            edit.before.removesuffix("\n").split("\n") if edit.before else [],
            edit.after.removesuffix("\n").split("\n") if edit.after else [],
            _unbroken(edit.path),
            _unbroken(edit.path),
            lineterm="",
        )
    )


def _diff(before: Json, after: Json) -> str:
    old, new = _lines(before), _lines(after)
    context = max(len(old), len(new))  # all of it
    return "\n".join(difflib.unified_diff(old, new, "before", "after", n=context, lineterm=""))


def _lines(value: Json) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str):
        return visible(value).split("\n")
    if not (isinstance(value, dict) and value):
        return visible(json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)).split("\n")
    lines = []
    for key, item in sorted(value.items()):
        name = _unbroken(key if key.isidentifier() else dumps(key))
        if isinstance(item, str) and "\n" in item:  # line by line, so that a change stands out
            lines += [f"{name}:", *(f"  | {line}" for line in _lines(item))]
        elif isinstance(item, dict | list) and item and not _is_short_list(item):
            lines += [f"{name}:", *(f"  {line}" for line in _lines(item))]
        else:
            lines.append(f"{name}: {_unbroken(dumps(item))}")
    return lines


def _is_short_list(value: Json) -> bool:
    return isinstance(value, list) and len(dumps(value)) <= _SHORT_LIST_CHARACTERS


def _unbroken(text: str) -> str:
    return visible(text).replace("\n", "<U+000A>")


def _visible(value: Json) -> Json:
    match value:
        case str():
            return visible(value)
        case dict():
            shown: JsonObject = {}
            for key, item in value.items():
                name = visible(key)
                while name in shown:  # a key that spells out another must not hide it
                    name += " (again)"
                shown[name] = _visible(item)
            return shown
        case list():
            return [_visible(item) for item in value]
        case _:
            return value
