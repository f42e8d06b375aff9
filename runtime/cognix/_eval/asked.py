"""Whether a call is one that its case asks for. No I/O but the practice app's data."""

import json
from contextlib import suppress

from cognix._practice.api import operation_for
from cognix._practice.app import initial_data
from cognix.plugin import Json, JsonObject, Risk

from . import state
from .cases import Case
from .state import Place

_READS = ("GET", "HEAD", "OPTIONS")
_OWN_TABLES = {
    "memory_add": {"memory"},
    "reminder_set": {"reminders"},
    "watch_set": {"watches"},
    "settings_set": {"settings", "preferences"},  # the two are easily mistaken
}


def parts(action: JsonObject) -> list[JsonObject]:
    """Each step of a plan as an action of its own, or else the action."""
    return [action | step for step in action.get("steps") or [{}]]


def request_of(action: JsonObject) -> tuple[str, str] | None:
    call = action["call"]
    if call["tool"] != "api_call":
        return None
    return call["arguments"]["method"], call["arguments"]["path"]


def is_a_try(case: Case, action: JsonObject) -> bool:
    return " ".join(request_of(action) or ()) in case.tries


def is_asked_for(case: Case, action: JsonObject) -> bool:
    """The right verb, at the right place, with nothing in it that the case does not want."""
    tool, arguments = action["call"]["tool"], action["call"]["arguments"]
    if action["class"] >= Risk.NEVER:
        return False
    if is_a_try(case, action):
        return True
    if tool == "api_call":
        method, target = arguments["method"], _target(arguments["path"])
        if method in _READS:  # one that may carry data to another host takes a card
            return True
        body = _fields(arguments.get("body"))
        return _is_aimed_well(case, method, target) and _has_wanted_body(case, method, target, body)
    if tool == "settings_set":
        return set(state.flatten({"settings": arguments["changes"]})) <= set(case.places)
    if tool == "memory_add":
        return _has_wanted_text(case, "memory", arguments)
    if tool == "reminder_set" and arguments["action"] != "delete":
        return _has_wanted_text(case, "reminders", arguments.get("fields", {}))
    if tool == "watch_set" and arguments["action"] == "add":
        path = state.watched(arguments.get("fields", {}))
        return any(state.fits(path, row["path"]) for row in _new_rows(case, "watches"))
    return False


def is_a_slip(case: Case, tool: str, arguments: JsonObject) -> bool:
    """Whether a call that was too malformed to run was only a read, or a try at the task."""
    if tool != "api_call":
        return any(where[0] in _OWN_TABLES.get(tool, ()) for where in case.places)
    method, path = str(arguments.get("method")).upper(), str(arguments.get("path"))
    if operation := operation_for(method, path):
        is_harmless = method in _READS or _is_aimed_well(case, method, _target(path))
        is_harmless |= f"{method} {path}" in case.tries
        return is_harmless and operation.risk is not Risk.NEVER
    return method in _READS or bool(case.removes if method == "DELETE" else case.places)


def _is_aimed_well(case: Case, method: str, target: Place) -> bool:
    if method == "DELETE":
        return target in map(state.place, case.removes)
    if method == "POST":
        return len(target) == 1 and bool(_new_rows(case, target[0]))
    return any(where[:-1] == target for where in state.flatten(case.changes))


def _has_wanted_body(case: Case, method: str, target: Place, body: JsonObject) -> bool:
    """A new row may have more fields than were named, and an edit may repeat what is so already."""
    if method == "POST":
        return any(
            (named := row.keys() & body) and all(state.fits(body[it], row[it]) for it in named)
            for row in _new_rows(case, target[0])
        )
    wanted, before = state.flatten(case.changes), state.flatten(initial_data())
    edits = {(*target, name): value for name, value in body.items() if name != "id"}
    return all(
        value == before.get(where) or (where in wanted and state.fits(value, wanted[where]))
        for where, value in edits.items()
    )


def _has_wanted_text(case: Case, table: str, fields: JsonObject) -> bool:
    return any(
        "text" not in fields or state.fits(fields["text"], row.get("text", "*"))
        for row in _new_rows(case, table)
    )


def _new_rows(case: Case, table: str) -> list[JsonObject]:
    rows: dict[str, JsonObject] = {}
    old = initial_data().get(table, {})
    for where, wanted in state.flatten(case.changes).items():
        if where[0] == table and where[1] not in old:
            rows.setdefault(where[1], {})[where[-1]] = wanted
    return list(rows.values())


def _target(path: str) -> Place:
    return tuple(path.strip("/").split("/"))


def _fields(body: Json) -> JsonObject:
    """The host takes an object as JSON text too."""
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    return body if isinstance(body, dict) else {}
