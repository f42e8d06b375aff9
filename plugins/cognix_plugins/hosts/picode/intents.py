"""What the `picode` argument of each general tool looks like, and what it asks of the daemon."""

import zoneinfo
from datetime import datetime

from cognix.plugin import JsonObject, ToolError, parameters

from ..openapi.intent import Intent
from . import things
from .daemon import Daemon, call, path_to

_TEXT = {"type": "string", "minLength": 1}
_FLAG = {"type": "boolean"}
_PIN_TAGS = ["cognix"]


def _all_optional(**properties: JsonObject) -> JsonObject:
    return parameters(**properties, optional=list(properties)) | {"minProperties": 1}


SETTINGS = {"type": "object", "minProperties": 1}


async def settings(daemon: Daemon, arguments: JsonObject) -> Intent:
    changes = arguments["picode"]
    patch = {name: value for name, value in changes.items() if value is not None}
    if reset := [name for name in changes if name not in patch]:
        patch["reset"] = reset
    change = call("PUT", "/api/pi-settings", {"layer": "global", "patch": patch})
    return Intent(change, f"Change {', '.join(changes)} in PiCode's settings for Pi")


REMINDER = _all_optional(
    id=_TEXT,
    text=_TEXT | {"maxLength": 200},
    at=_TEXT,
    cron=_TEXT,
    every_minutes={"type": "integer", "minimum": 1},
    timezone=_TEXT,
    remove=_FLAG,
)


async def reminder(daemon: Daemon, arguments: JsonObject) -> Intent:
    given = arguments["picode"]
    if ("id" in given) == ("text" in given):
        raise ToolError("Give `text` for a new reminder, or the `id` of a pin.")
    if "text" in given:
        pin = call("POST", "/api/pins", {"title": given["text"], "tags": _PIN_TAGS})
        remind = call("PUT", "/api/pins/{reply.id}/reminder", _rule(given))
        return Intent(pin, "Add a pin with a reminder to PiCode", then=remind)
    path = path_to("pins", given["id"], "reminder")
    return Intent(call("DELETE", path) if given.get("remove") else call("PUT", path, _rule(given)))


def _rule(given: JsonObject) -> JsonObject:
    try:
        zone = zoneinfo.ZoneInfo(given.get("timezone", ""))
    except (LookupError, ValueError, OSError):
        raise ToolError("`timezone` must be a name such as Europe/Paris; see state_get.") from None
    match [name for name in ("at", "cron", "every_minutes") if name in given]:
        case ["at"]:
            try:
                at = datetime.fromisoformat(given["at"])
            except ValueError:
                raise ToolError("`at` must be a date and time, such as 2030-01-31T09:00.") from None
            rule = {"kind": "once", "at": at.replace(tzinfo=at.tzinfo or zone).isoformat()}
        case ["cron"]:
            rule = {"kind": "cron", "cron": given["cron"]}
        case ["every_minutes"]:
            rule = {"kind": "interval", "intervalMin": given["every_minutes"]}
        case _:
            raise ToolError("Give exactly one of `at`, `cron` and `every_minutes`.")
    return rule | {"tz": zone.key}


AUTOMATION = _all_optional(
    **dict.fromkeys(("id", "name", "prompt", "cron", "timezone"), _TEXT),
    **dict.fromkeys(("workspace", "cli", "agent"), _TEXT),
    enabled=_FLAG,
    remove=_FLAG,
)


async def automation(daemon: Daemon, arguments: JsonObject) -> Intent:
    given = arguments["picode"]
    body = {name: given[name] for name in ("name", "prompt", "cli", "enabled") if name in given}
    if "cron" in given:
        body["schedules"] = [
            {"cron": given["cron"], "tz": given.get("timezone", ""), "enabled": True}
        ]
    elif "timezone" in given:
        raise ToolError("`timezone` goes with `cron`.")
    if "workspace" in given:
        found = things.choose(await things.workspaces(daemon), given["workspace"], "workspace")
        body["workspaceId"] = found["id"]
    if "agent" in given:
        found = things.choose(await things.fleet(daemon), given["agent"], "agent")
        body |= {"action": "message", "targetAgentId": found["id"]}
    if "id" not in given:
        if not given.keys() >= {"name", "prompt", "cron"} or given.keys() & {"enabled", "remove"}:
            raise ToolError("A new automation needs `name`, `prompt` and `cron`, and starts on.")
        creation = call("POST", "/api/automations", {"action": "start"} | body)
        return Intent(creation, f"Add the automation “{given['name']}” to PiCode")
    path = path_to("automations", given["id"])
    return Intent(call("DELETE", path) if given.get("remove") else call("PATCH", path, body))


ARTIFACT = _FLAG


async def artifact(daemon: Daemon, arguments: JsonObject) -> Intent:
    pin = {"title": arguments["name"], "body": arguments["text"], "tags": _PIN_TAGS}
    return Intent(call("POST", "/api/pins", pin), f"Publish {arguments['name']} as a pin in PiCode")
