"""Commands about what Cognix watches, and when it may speak."""

import re
from collections.abc import Sequence

from cognix.plugin import Json, JsonObject

from ..._shared.api import item
from ..screen import one_line, styled
from ..terminal import CommandError, Terminal, unknown
from ..words import split_quoted, typed_value, written

_FIELD = re.compile(r"(\w+)=(.*)", re.DOTALL)
_COMMON = {"channels": {"type": "array"}, "urgent": {"type": "boolean"}}


async def watch(term: Terminal, words: str) -> None:
    await run(term, split_quoted(words))


async def run(term: Terminal, words: Sequence[str]) -> None:
    match words:
        case [] | ["list"]:
            await _list(term)
        case ["kinds"] | ["add"]:
            await _list_kinds(term)
        case ["kinds", name]:
            _describe(term, await _kind(term, name))
        case ["add", name, *typed]:
            await _add(term, await _kind(term, name), typed)
        case ["edit", watch_id, *typed]:
            await _edit(term, watch_id, typed)
        case ["pause"] | ["pause", "all"]:
            await pause(term, "")
        case ["resume"] | ["resume", "all"]:
            await resume(term, "")
        case ["pause" | "resume" as how, watch_id]:
            changed = await term.patch(item("watches", watch_id), {"paused": how == "pause"})
            _show(term, f"{how.capitalize()}d", changed)
        case ["check", watch_id]:
            checked = await term.post(f"{item('watches', watch_id)}/check")
            if checked["problem"]:
                raise CommandError(f"{checked['title']} cannot be read: {checked['problem']}")
            _show(term, "Checked", checked)
        case ["run", watch_id]:
            await term.post(f"{item('watches', watch_id)}/run")
            term.screen.show(f"Started. {term.prefix}watch runs {watch_id} says how it went.")
        case ["runs", watch_id]:
            _list_runs(term, await _watch(term, watch_id))
        case ["hook", watch_id]:
            await _add_hook(term, watch_id)
        case ["hook", watch_id, "off"]:
            await term.delete(f"{item('watches', watch_id)}/hook")
            term.screen.show("The hook address no longer works.")
        case ["delete", watch_id]:
            await term.delete(item("watches", watch_id))
            term.screen.show("Deleted.")
        case _:
            raise term.usage_error("watch")


async def pause(term: Terminal, words: str) -> None:
    await term.patch("/settings", {"paused": True})
    term.screen.show(f"All watches are paused. {term.prefix}resume ends that.")


async def resume(term: Terminal, words: str) -> None:
    await term.patch("/settings", {"paused": False})
    term.screen.show("Watches are on again.")


async def quiet(term: Terminal, words: str) -> None:
    if words:
        await term.patch("/settings", {"quiet_hours": None if words == "off" else words})
    if hours := (await term.get("/settings"))["quiet_hours"]:
        term.screen.show(f"Quiet hours are {hours}, {term.zone}. Only an urgent watch breaks them.")
    else:
        term.screen.show(f"No quiet hours. {term.prefix}quiet 22:00-07:00 would set them.")


async def timezone(term: Terminal, words: str) -> None:
    if words:
        await term.patch("/settings", {"timezone": None if words == "auto" else words})
    now = (await term.read_status())["now"]
    term.screen.show(f"The time zone is {term.zone}, where it is {term.time(now)}.")


def reminder(words: str) -> str:
    """The message that sets one. The service understands it with no brain."""
    return f"Remind me {re.sub(r'(?i)^(remind )?me ', '', words)}"


def fields(words: Sequence[str], kind: JsonObject) -> JsonObject:
    """`FIELD=VALUE` words as a watch's fields. A word with no `=` goes on the value before it."""
    schemas = kind["parameters"]["properties"] | _COMMON
    typed: dict[str, str] = {}
    name = ""
    for word in words:
        if word == "--urgent":
            typed["urgent"], name = "on", ""
        elif field := _FIELD.fullmatch(word):
            name = field[1]
            typed[name] = field[2]
        elif name and not word.startswith("--"):
            typed[name] += f" {word}"
        else:
            raise CommandError(
                f"`{word}` is not FIELD=VALUE. The fields are: {', '.join(schemas)}."
            )
    return {name: _value(text, schemas.get(name, {})) for name, text in typed.items()}


def _value(text: str, schema: JsonObject) -> Json:
    if not text:
        return None
    if "string" in schema.get("type", ()):  # which is one name, or a list of them
        return text
    if schema.get("type") == "array" and not text.startswith("["):
        return [] if text == "none" else [part.strip() for part in text.split(",")]
    return typed_value(text)


async def _list(term: Terminal) -> None:
    watches, settings = (await term.get("/watches"))["watches"], await term.get("/settings")
    term.screen.table(
        ((each["id"], each["kind"], _summary(each)) for each in watches),
        empty=f"Nothing is watched. {term.prefix}watch kinds lists what can be.",
    )
    if settings["paused"]:
        term.screen.warn(f"All watches are paused. {term.prefix}resume ends that.")
    term.screen.hint(f"Time zone: {term.zone} · Quiet hours: {settings['quiet_hours'] or 'none'}")


async def _add(term: Terminal, kind: JsonObject, typed: Sequence[str]) -> None:
    added = await term.post("/watches", fields(typed, kind) | kind["fixed"])
    _show(term, "Added", added)
    if example := added.get("example"):
        term.screen.hint(f"Of the latest item it would have said: {example}")


async def _add_hook(term: Terminal, watch_id: str) -> None:
    term.screen.show_unbroken((await term.post(f"{item('watches', watch_id)}/hook"))["url"])
    term.aside.hint(
        "Give it to your app as a webhook: a POST to it has this watch checked at once. It is "
        f"not shown again, and replaces any earlier one. {term.prefix}watch hook {watch_id} off "
        "removes it."
    )


def _list_runs(term: Terminal, watch: JsonObject) -> None:
    term.screen.table(
        ((term.time(it["at"]), it["outcome"], one_line(it["cause"])) for it in watch["runs"]),
        empty="It has not run.",
    )


def _offers(kinds: Sequence[JsonObject]) -> dict[str, JsonObject]:
    """By name, each kind and each ready-made watch, with the fields that are `fixed` for it."""
    offers: dict[str, JsonObject] = {}
    for kind in kinds:
        for ready in kind["ready"]:
            fixed = {"kind": kind["name"], "ready": ready["name"]}
            offers[ready["name"]] = {**ready, "description": ready["title"], "fixed": fixed}
    return offers | {kind["name"]: {**kind, "fixed": {"kind": kind["name"]}} for kind in kinds}


async def _list_kinds(term: Terminal) -> None:
    offered = await term.get("/watches/kinds")
    term.screen.table(
        (name, f"{kind['description']}\n{_signature(kind)}".strip())
        for name, kind in _offers(offered["kinds"]).items()
    )
    channels = ", ".join(offered["channels"]) or "none is set up"
    term.screen.hint(
        f"{term.prefix}watch add KIND FIELD=VALUE ... adds one, and "
        f"{term.prefix}watch kinds KIND explains its fields.\n"
        "All but automations and the summary also take --urgent, and channels= to pick where "
        f"else to tell ({channels})."
    )


def _describe(term: Terminal, kind: JsonObject) -> None:
    term.screen.show(
        styled((f"{kind['name']} {_signature(kind)}\n", "cyan"), (kind["description"], ""))
    )
    term.screen.table((name, _about(it)) for name, it in kind["parameters"]["properties"].items())


def _about(field: JsonObject) -> str:
    facts = [field.get("title"), field.get("description"), *map(str, field.get("enum", ()))]
    return " · ".join(filter(None, facts))


def _signature(kind: JsonObject) -> str:
    schema = kind["parameters"]
    required = schema.get("required", ())
    return " ".join(
        f"{name}=" if name in required else f"[{name}=]" for name in schema["properties"]
    )


async def _kind(term: Terminal, name: str) -> JsonObject:
    kinds = _offers((await term.get("/watches/kinds"))["kinds"])
    if name not in kinds:
        raise unknown("kind of watch", name, kinds, f"{term.prefix}watch kinds")
    return kinds[name]


async def _watch(term: Terminal, watch_id: str) -> JsonObject:
    watches: list[JsonObject] = (await term.get("/watches"))["watches"]
    if not (found := next((each for each in watches if each["id"] == watch_id), None)):
        raise CommandError(f"There is no watch {watch_id}. {term.prefix}watch lists them.")
    return found


async def _edit(term: Terminal, watch_id: str, typed: Sequence[str]) -> None:
    current = await _watch(term, watch_id)
    kind = await _kind(term, current["kind"])
    if typed:
        _show(term, "Saved", await term.patch(item("watches", watch_id), fields(typed, kind)))
        return
    names = kind["parameters"]["properties"] | _COMMON
    term.screen.table((name, written(current.get(name))) for name in names)
    term.screen.hint(f"{term.prefix}watch edit {watch_id} FIELD=VALUE changes one.")


def _show(term: Terminal, verb: str, watch: JsonObject) -> None:
    term.screen.show(f"{verb} {watch['id']}: {_summary(watch)}")


def _summary(watch: JsonObject) -> str:
    channels = watch["channels"]
    facts = [
        one_line(watch["title"], 200),
        watch["schedule"],
        "paused" if watch["paused"] else "",
        "urgent" if watch["urgent"] else "",
        "" if channels is None else f"tells only {', '.join(['the thread', *channels])}",
        "has a hook" if watch["has_hook"] else "",
        *(f"last run {run['outcome']}" for run in watch["runs"][:1]),
    ]
    lead = "" if watch.get("on") else "Cannot be read: "
    problem = watch["problem"] and lead + watch["problem"]
    return "\n".join(filter(None, [" · ".join(filter(None, facts)), problem, watch["held"]]))
