"""Why no brain could make a change that a case expects, where that can be known beforehand."""

import re
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from cognix._model.strict import did_you_mean, schema_problem
from cognix._practice.api import operation_for
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix.plugin import Json, JsonObject, ToolError

from . import state
from .state import Place, State

_TEXT = {"type": "string"}
_OWN_FIELDS: dict[str, JsonObject] = {
    "memory": {"text": _TEXT},
    "watches": {"path": _TEXT},
    "reminders": {
        "text": _TEXT,
        "urgent": {"type": "boolean"},
        "in_hours": {"type": "number", "minimum": 0},
    },
}


def problem_with_change(where: Place, changes: State, before: State) -> str | None:
    table, wanted = where[0], changes[where]
    if table not in state.CHANGEABLE:
        return f"is not known. {did_you_mean(table, list(state.CHANGEABLE))}"
    if not isinstance(wanted, str | int | float):
        return "must be text in quotes, a number, or true or false."
    if state.fits(before.get(where), wanted):
        return "is so already."
    if table == "settings":
        return _problem_with_setting(where[1:], wanted)
    if table != "preferences":
        if len(where) != 3 or not re.fullmatch(r"[1-9][0-9]{0,3}", where[1]):
            return "needs a number and a field, as in `tasks.3.done`."
        previous = (table, str(int(where[1]) - 1))
        if where[1] != "1" and not state.holds({**before, **changes}, previous):
            return "skips a number. A new thing takes the next one."
    fields = _OWN_FIELDS.get(table) or _fields(where[:-1], before)
    return _problem_with_field(where[-1], wanted, fields)


def _fields(row: Place, before: State) -> JsonObject:
    """The schema of each field that a brain can set there."""
    if state.holds(before, row):
        operation = operation_for("PATCH", "/" + "/".join(row))
    else:
        operation = operation_for("POST", f"/{row[0]}")
    return operation.fields if operation else {}


def _problem_with_field(name: str, wanted: Json, fields: JsonObject) -> str | None:
    if not fields:
        return "cannot be changed by any operation of the app."
    if name not in fields:
        return f"is not a field that can be set. {did_you_mean(name, list(fields))}"
    if any(state.fits(choice, wanted) for choice in fields[name].get("enum", ())):
        return None
    problem = schema_problem(wanted, fields[name])
    return problem and f"cannot be met: {problem.removeprefix('at $: ')}."


def _problem_with_setting(names: Place, wanted: Json) -> str | None:
    """The brains and the families are not known until a service runs."""
    if names == ("brain",) or (len(names) == 2 and names[0] == "families"):
        return None
    if len(names) != 1:
        return "needs one setting's name, as in `settings.paused`."
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "check.db"))) as store:
        settings = SettingsTable(store, ())
        if names[0] not in settings.read():
            return f"is not known. {did_you_mean(names[0], list(settings.read()))}"
        try:
            if "*" not in str(wanted):
                settings.check({names[0]: wanted})
        except ToolError as error:
            return f"cannot be met: {error}"
    return None
