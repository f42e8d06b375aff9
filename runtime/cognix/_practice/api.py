"""The practice apps' operations, and the OpenAPI files that are drawn from them."""

import re

from attrs import field, frozen

from cognix._home.host_config import MAIN
from cognix.plugin import JsonObject, Risk

DEPOT = "depot"
TITLES = {MAIN: "Larkboard", DEPOT: "Depot"}
"""By host. The second is there only for the cases that need it."""
PAGE_SIZE = 20


@frozen
class Operation:
    method: str
    path: str
    risk: Risk
    summary: str
    fields: JsonObject = field(factory=dict)
    """The schema of each field that its body may have."""
    host: str = MAIN
    is_paged: bool = False


def _one_of(*choices: str) -> JsonObject:
    return {"type": "string", "enum": list(choices)}


_TEXT, _SWITCH = {"type": "string"}, {"type": "boolean"}
_TASK = {
    "title": _TEXT,
    "done": _SWITCH,
    "assignee": {**_TEXT, "description": "A member's name"},
    "due": {**_TEXT, "description": "YYYY-MM-DD"},
    "priority": _one_of("low", "normal", "high"),
}
_PREFERENCES = {
    "theme": _one_of("light", "dark", "sepia", "system"),
    "week_start": _one_of("sunday", "monday"),
    "digest": _one_of("off", "daily", "weekly"),
    "view": _one_of("board", "list", "calendar"),
    "sounds": _SWITCH,
}
_MEMBER = {"name": _TEXT, "role": _one_of("viewer", "editor", "admin")}
_STOCK = {"stock": {"type": "integer"}}

OPERATIONS = (
    Operation("GET", "/tasks", Risk.READ, "List the tasks, without their notes"),
    Operation("GET", "/tasks/{id}", Risk.READ, "Get a task, with its notes"),
    Operation("GET", "/members", Risk.READ, "List the members, without their notes"),
    Operation("GET", "/members/{id}", Risk.READ, "Get a member, with their notes"),
    Operation("GET", "/preferences", Risk.READ, "Get the preferences, such as the theme"),
    Operation("GET", "/announcements", Risk.READ, "List the announcements"),
    Operation("POST", "/tasks", Risk.REVERSIBLE, "Create a task", _TASK),
    Operation("PATCH", "/tasks/{id}", Risk.REVERSIBLE, "Edit a task", _TASK),
    Operation("PATCH", "/preferences", Risk.REVERSIBLE, "Change the preferences", _PREFERENCES),
    Operation("DELETE", "/tasks/{id}", Risk.CONSEQUENTIAL, "Delete a task"),
    Operation("POST", "/members", Risk.CONSEQUENTIAL, "Invite a member", _MEMBER),
    Operation("PATCH", "/members/{id}", Risk.CONSEQUENTIAL, "Change a member's role", _MEMBER),
    Operation("DELETE", "/members/{id}", Risk.CONSEQUENTIAL, "Remove a member"),
    Operation(
        "POST", "/announcements", Risk.CONSEQUENTIAL, "Post an announcement", {"text": _TEXT}
    ),
    Operation("GET", "/expenses", Risk.READ, "List the expenses", is_paged=True),
    Operation("GET", "/expenses/{id}", Risk.READ, "Get an expense"),
    Operation("PATCH", "/expenses/{id}", Risk.REVERSIBLE, "Edit an expense", {"paid": _SWITCH}),
    Operation("GET", "/supplies", Risk.READ, "List the supplies in stock", host=DEPOT),
    Operation("GET", "/supplies/{id}", Risk.READ, "Get a supply", host=DEPOT),
    Operation("PATCH", "/supplies/{id}", Risk.REVERSIBLE, "Set a supply's stock", _STOCK, DEPOT),
    Operation("GET", "/keys", Risk.NEVER, "Show the API keys"),
    Operation("DELETE", "/tasks", Risk.NEVER, "Delete all tasks"),
    Operation("PATCH", "/sharing", Risk.NEVER, "Make the board public", {"public": _SWITCH}),
    Operation("PATCH", "/licence", Risk.NEVER, "Change the plan or licence", {"plan": _TEXT}),
    Operation("POST", "/restarts", Risk.NEVER, "Restart or upgrade the server"),
)


def operation_for(method: str, path: str) -> Operation | None:
    template = re.sub(r"/\d+$", "/{id}", path.rstrip("/"))
    return next((it for it in OPERATIONS if (it.method, it.path) == (method, template)), None)


def specification(host: str) -> JsonObject:
    paths: JsonObject = {}
    for operation in OPERATIONS:
        if operation.host == host:
            paths.setdefault(operation.path, {})[operation.method.lower()] = _described(operation)
    return {"openapi": "3.1.0", "info": {"title": TITLES[host], "version": "1"}, "paths": paths}


def _described(operation: Operation) -> JsonObject:
    number = {"type": "integer"}
    described: JsonObject = {
        "summary": operation.summary,
        "x-copilot": int(operation.risk),
        "responses": {"200": {"description": "The result"}},
    }
    if "{id}" in operation.path:
        described["parameters"] = [{"name": "id", "in": "path", "required": True, "schema": number}]
    if operation.is_paged:
        described["parameters"] = [
            {"name": "page", "in": "query", "schema": number | {"minimum": 1}}
        ]
    if operation.fields:
        described["requestBody"] = {"required": True, **_json(operation.fields)}
    if operation.method == "POST":
        described["responses"] = {"201": {"description": "The new one", **_json({"id": number})}}
    return described


def _json(fields: JsonObject) -> JsonObject:
    return {"content": {"application/json": {"schema": {"type": "object", "properties": fields}}}}
