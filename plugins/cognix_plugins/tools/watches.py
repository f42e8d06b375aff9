"""The `watches`, `reminders` and `automations` families. A brain proposes; the owner approves."""

import json
from collections.abc import Collection, Sequence

from cognix.plugin import (
    App,
    Call,
    Conflict,
    JsonObject,
    Preview,
    Result,
    Risk,
    Tool,
    ToolError,
    ToolFamily,
    hookimpl,
    parameters,
    redact,
)

_MOVING = (
    "id",
    "title",
    "created_at",
    "next_at",
    "schedule",
    "problem",
    "held",
    "example",
    "runs",
    "has_hook",
)
_OFF = (("urgent", False), ("paused", False), ("channels", None))
_WHEN = (
    'when ("in 20 minutes", "tomorrow at 9am", "every weekday at 17:30"), at (RFC 3339) or cron; '
    "until?, times?"
)


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    scheduled = ("reminder", "automation", "summary")
    kinds = [kind for kind in app.watches.kinds() if kind["name"] not in scheduled]
    listing = " ".join(map(_listed, kinds))
    return [
        _family(app, "watches", "watch", [k["name"] for k in kinds], f"kind, and: {listing}"),
        _family(app, "reminders", "reminder", ["reminder"], f"text, and {_WHEN}."),
        _family(
            app,
            "automations",
            "automation",
            ["automation", "summary"],
            "text (a prompt for you) and a time, as for a reminder, or on (a watch id); "
            'or kind "summary" (daily).',
        ),
    ]


def _listed(kind: JsonObject) -> str:
    ready = ", ".join(dict.fromkeys(map(_signature, kind["ready"])))
    return f"{_signature(kind)}: {kind['description']}" + (ready and f" Or ready=one of {ready}.")


def _signature(kind: JsonObject) -> str:
    """Less the fields that are seldom needed. An error names those when they are."""
    required, fields = kind["parameters"].get("required", ()), kind["parameters"]["properties"]
    names = (it for it in fields if it != "every_minutes" and not fields[it].get("x-advanced"))
    return f"{kind['name']}({', '.join(n if n in required else f'{n}?' for n in names)})"


def _fields(watch: JsonObject | None) -> JsonObject | None:
    """What the owner set, without what moves by itself."""
    return watch and {name: value for name, value in watch.items() if name not in _MOVING}


def _switched_on(watch: JsonObject) -> JsonObject:
    """A new watch's card need not list what is off, as it is for every new one."""
    return {name: it for name, it in watch.items() if (name, it) not in _OFF}


def _in_words(watch: JsonObject, kinds: Sequence[JsonObject]) -> str:
    """A new watch, with a line for each field that its title does not give, by its label."""
    kind = next(it for it in kinds if it["name"] == watch["kind"])
    schemas, lines = kind["parameters"]["properties"], [kind["label"]]
    fields = redact(_fields(_switched_on(watch)), doubtful=False) or {}
    minutes = fields.pop("every_minutes", None)
    for name, value in fields.items():
        schema = schemas.get(name, {})
        is_app = name == "host" and "enum" in schema
        if name == "kind" or is_app or (name == "name" and str(value) in watch["title"]):
            continue
        label = schema.get("title") or name.replace("_", " ").capitalize()
        said = json.dumps(value, ensure_ascii=False)
        lines.append(label if value is True else f"{label}: {said}")
    if minutes:
        lines.append("Checks every minute" if minutes == 1 else f"Checks every {minutes:,} minutes")
    return "\n".join(lines)


def _moved(before: JsonObject | None, after: JsonObject) -> JsonObject:
    old = before or {}
    return {name: after.get(name) for name in old | after if old.get(name) != after.get(name)}


def _family(app: App, family: str, noun: str, kinds: Collection[str], fields: str) -> ToolFamily:
    book = app.watches
    what = " a watch" if noun == "watch" else ""  # the others' titles say what they are

    def existing(arguments: JsonObject) -> JsonObject | None:
        if arguments["action"] == "add":
            return None
        watch = book.get(arguments.get("id", ""))
        if not watch or watch["kind"] not in kinds:
            raise ToolError(f"There is no {noun} with that `id`. state_get lists them.")
        return watch

    def classify(arguments: JsonObject) -> Risk:
        watch, changes = existing(arguments), arguments.get("fields")
        mutes = watch and arguments["action"] == "edit" and changes == {"paused": True}
        return Risk.REVERSIBLE if mutes else Risk.CONSEQUENTIAL

    async def preview(arguments: JsonObject) -> Preview:
        old, changes = existing(arguments), arguments.get("fields", {})
        if old and arguments["action"] == "delete":
            return Preview(title=f"Delete{what}: {old['title']}", before=_fields(old))
        if not old and (changes := {"kind": noun} | changes)["kind"] not in kinds:
            raise ToolError(f"`fields.kind` must be one of {', '.join(kinds)}.")
        new = await book.check(changes, old["id"] if old else None)
        title = ", ".join(filter(None, [new["title"], new["schedule"]]))
        verb = "Change" if old else "Add"
        example = json.dumps(new.get("example"), ensure_ascii=False)
        note = f"Of the latest item it would have said: {example}" if "example" in new else ""
        after = _fields(new if old else _switched_on(new))
        is_new_watch = noun == "watch" and not old
        return Preview(
            title=f"{verb}{what}: {title}",
            before=_fields(old),
            after=after,
            readable=(None, _in_words(new, book.kinds())) if is_new_watch else None,
            note=note,
        )

    async def run(call: Call) -> Result:
        old = existing(call.arguments)
        if old and call.after is None:
            book.delete(old["id"])
            return Result("Deleted.", undo={"id": old["id"], "before": call.before, "after": None})
        # The card's own time, and not "in 20 minutes" worked out again.
        new = await book.put(
            _moved(call.before, call.after), old["id"] if old else None, asked_at=call.asked_at
        )
        return Result(
            {it: new[it] for it in ("id", "title", "schedule")},
            undo={"id": new["id"], "before": call.before, "after": _fields(new)},
        )

    async def undo(saved: JsonObject) -> None:
        if _fields(book.get(saved["id"])) != saved["after"]:
            raise Conflict(f"That {noun} has fired, or was changed or deleted since.")
        if saved["before"] is None:
            book.delete(saved["id"])
        else:
            await book.put(_moved(saved["after"], saved["before"]), saved["id"])

    tool = Tool(
        name=f"{noun}_set",
        description=f"Add, edit or delete {family}. fields: urgent?, paused?, {fields}",
        parameters=parameters(
            action={"type": "string", "enum": ["add", "edit", "delete"]},
            id={"type": "string"},
            fields={"type": "object"},
            optional=["id", "fields"],
        ),
        risk=classify,
        preview=preview,
        run=run,
        undo=undo,
    )
    return ToolFamily(family, [tool])
