"""The call that takes a change back, for the operations whose handlers were read. No I/O."""

from cognix.plugin import Json, JsonObject

from .daemon import call

MADE_AT = {
    "POST /api/pins": "pins",
    "POST /api/automations": "automations",
    "POST /api/agents": "agents",
    "POST /api/workspaces/{id}/agents": "agents",
}
"""Where the thing that an operation creates can be read, and deleted."""

_EDITS = (
    *(f"PATCH /api/{it}/{{id}}" for it in ("agents", "automations", "pins", "terminals")),
    *("PATCH /api/workspaces/{id}", "POST /api/pins/{id}/starred", "PUT /api/clis/{cli}"),
)
_SCHEDULE = ("label", "cron", "tz", "enabled")
_REMINDER = ("kind", "at", "intervalMin", "cron", "anchor", "tz", "enabled")


def restoring(operation: str, change: JsonObject, thing: JsonObject) -> JsonObject | None:
    """The call that gives the fields which `change` writes the values that they have in `thing`."""
    method, path, body = change["method"], change["path"], change["body"]
    match operation:
        case _ if operation in _EDITS:
            # The daemon takes null for "no change", and an empty value for "none".
            return call(method, path, {k: _field(thing, k) or type(v)() for k, v in body.items()})
        case "POST /api/pins/{id}/archived":
            return call(method, path, {"archived": bool(thing.get("archivedAt"))})
        case "POST /api/inbox/{id}/state":
            return call(method, path, _only(thing, "state", "snoozedUntil"))
        case "PUT /api/pins/{id}/reminder" | "DELETE /api/pins/{id}/reminder":
            rule = _field(thing, "reminder")
            return call("PUT", path, rule) if rule else call("DELETE", path)
        case "PUT /api/pi-settings":
            names, has = list(_pi_values(body["patch"])), thing.get("has") or {}
            patch = {name: thing.get(name, _blank(name)) for name in names if has.get(name)}
            reset = [name for name in names if name not in patch]
            return call(method, path, body | {"patch": patch | ({"reset": reset} if reset else {})})
        case _:
            return None


def shown(change: JsonObject) -> Json:
    """A call's values, as a card shows them."""
    if change["path"] == "/api/pi-settings":
        return _pi_values(change["body"]["patch"])
    return change["body"] or None


def _field(thing: JsonObject, name: str) -> Json:
    value = thing.get(name)
    if value and name == "schedules":
        return [_only(rule, *_SCHEDULE) for rule in value]
    return _only(value, *_REMINDER) if value and name == "reminder" else value


def _only(thing: JsonObject, *names: str) -> JsonObject:
    return {name: thing[name] for name in names if thing.get(name) is not None}


def _pi_values(patch: JsonObject) -> JsonObject:
    values = dict.fromkeys(patch.get("reset", ()), "(Pi's default)") | patch
    return {name: values[name] for name in sorted(values) if name != "reset"}


def _blank(name: str) -> Json:
    """The daemon leaves an empty setting out of its answer."""
    return [] if name in ("enabledModels", "defaultTools") else ""
