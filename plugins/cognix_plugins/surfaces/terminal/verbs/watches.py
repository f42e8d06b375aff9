"""Commands about what Cognix watches, and when it may speak."""

import re
from collections.abc import Sequence

from cognix.plugin import Json, JsonObject

from ..._shared.records import item
from ..desk import Desk
from ..mistakes import Mistake, unknown
from ..screen import one_line, styled
from ..words import split_quoted, typed_value, written

_FIELD = re.compile(r"(\w+)=(.*)", re.DOTALL)
_COMMON = {"channels": {"type": "array"}, "urgent": {"type": "boolean"}}


async def watch(desk: Desk, words: str) -> None:
    await run(desk, split_quoted(words))


async def run(desk: Desk, words: Sequence[str]) -> None:
    match words:
        case [] | ["list"]:
            await _list(desk)
        case ["kinds"] | ["add"]:
            await _list_kinds(desk)
        case ["kinds", name]:
            _describe(desk, await _kind(desk, name))
        case ["add", name, *typed]:
            body = {**fields(typed, await _kind(desk, name)), "kind": name}
            _show(desk, "Added", await desk.post("/watches", body))
        case ["edit", watch_id, *typed]:
            await _edit(desk, watch_id, typed)
        case ["pause" | "resume" as how] | ["pause" | "resume" as how, "all"]:
            await (pause if how == "pause" else resume)(desk, "")
        case ["pause" | "resume" as how, watch_id]:
            changed = await desk.patch(item("watches", watch_id), {"paused": how == "pause"})
            _show(desk, f"{how.capitalize()}d", changed)
        case ["check", watch_id]:
            checked = await desk.post(f"{item('watches', watch_id)}/check")
            if checked["problem"]:
                raise Mistake(f"{checked['title']} cannot be read: {checked['problem']}")
            _show(desk, "Checked", checked)
        case ["delete", watch_id]:
            await desk.delete(item("watches", watch_id))
            desk.screen.show("Deleted.")
        case _:
            raise desk.misuse("watch")


async def pause(desk: Desk, words: str) -> None:
    await desk.patch("/settings", {"paused": True})
    desk.screen.show(f"All watches are paused. {desk.prefix}resume ends that.")


async def resume(desk: Desk, words: str) -> None:
    await desk.patch("/settings", {"paused": False})
    desk.screen.show("Watches are on again.")


async def quiet(desk: Desk, words: str) -> None:
    if words:
        await desk.patch("/settings", {"quiet_hours": None if words == "off" else words})
    if hours := (await desk.get("/settings"))["quiet_hours"]:
        desk.screen.show(f"Quiet hours are {hours}, {desk.zone}. Only an urgent watch breaks them.")
    else:
        desk.screen.show(f"No quiet hours. {desk.prefix}quiet 22:00-07:00 would set them.")


async def timezone(desk: Desk, words: str) -> None:
    if words:
        await desk.patch("/settings", {"timezone": None if words == "auto" else words})
    now = (await desk.read_status())["now"]
    desk.screen.show(f"The time zone is {desk.zone}, where it is {desk.time(now)}.")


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
            raise Mistake(f"`{word}` is not FIELD=VALUE. The fields are: {', '.join(schemas)}.")
    return {name: _value(text, schemas.get(name, {})) for name, text in typed.items()}


def _value(text: str, schema: JsonObject) -> Json:
    if not text:
        return None
    if schema.get("type") == "string":
        return text
    if schema.get("type") == "array" and not text.startswith("["):
        return [] if text == "none" else [part.strip() for part in text.split(",")]
    return typed_value(text)


async def _list(desk: Desk) -> None:
    watches, settings = (await desk.get("/watches"))["watches"], await desk.get("/settings")
    desk.screen.table(
        ((each["id"], each["kind"], _summary(each)) for each in watches),
        empty=f"Nothing is watched. {desk.prefix}watch kinds lists what can be.",
    )
    if settings["paused"]:
        desk.screen.warn(f"All watches are paused. {desk.prefix}resume ends that.")
    desk.screen.hint(f"Time zone: {desk.zone} · Quiet hours: {settings['quiet_hours'] or 'none'}")


async def _list_kinds(desk: Desk) -> None:
    offered = await desk.get("/watches/kinds")
    desk.screen.table(
        (kind["name"], f"{kind['description']}\n{_signature(kind)}".strip())
        for kind in offered["kinds"]
    )
    channels = ", ".join(offered["channels"]) or "none is set up"
    desk.screen.hint(
        f"{desk.prefix}watch add KIND FIELD=VALUE ... adds one, and "
        f"{desk.prefix}watch kinds KIND explains its fields.\n"
        f"Each also takes --urgent, and channels= to pick where else to tell ({channels})."
    )


def _describe(desk: Desk, kind: JsonObject) -> None:
    desk.screen.show(
        styled((f"{kind['name']} {_signature(kind)}\n", "cyan"), (kind["description"], ""))
    )
    desk.screen.table(
        (
            name,
            " · ".join(filter(None, [field.get("description"), *map(str, field.get("enum", ()))])),
        )
        for name, field in kind["parameters"]["properties"].items()
    )


def _signature(kind: JsonObject) -> str:
    schema = kind["parameters"]
    required = schema.get("required", ())
    return " ".join(
        f"{name}=" if name in required else f"[{name}=]" for name in schema["properties"]
    )


async def _kind(desk: Desk, name: str) -> JsonObject:
    kinds: dict[str, JsonObject] = {
        k["name"]: k for k in (await desk.get("/watches/kinds"))["kinds"]
    }
    if name not in kinds:
        raise unknown("kind of watch", name, kinds, f"{desk.prefix}watch kinds")
    return kinds[name]


async def _edit(desk: Desk, watch_id: str, typed: Sequence[str]) -> None:
    watches = {each["id"]: each for each in (await desk.get("/watches"))["watches"]}
    if (current := watches.get(watch_id)) is None:
        raise Mistake(f"There is no watch {watch_id}. {desk.prefix}watch lists them.")
    kind = await _kind(desk, current["kind"])
    if typed:
        _show(desk, "Saved", await desk.patch(item("watches", watch_id), fields(typed, kind)))
        return
    names = kind["parameters"]["properties"] | _COMMON
    desk.screen.table((name, written(current.get(name))) for name in names)
    desk.screen.hint(f"{desk.prefix}watch edit {watch_id} FIELD=VALUE changes one.")


def _show(desk: Desk, verb: str, watch: JsonObject) -> None:
    desk.screen.show(f"{verb} {watch['id']}: {_summary(watch)}")


def _summary(watch: JsonObject) -> str:
    channels = watch["channels"]
    facts = [
        one_line(watch["title"], 200),
        watch["schedule"],
        "paused" if watch["paused"] else "",
        "urgent" if watch["urgent"] else "",
        "" if channels is None else f"tells only {', '.join(['the thread', *channels])}",
    ]
    problem = f"\nCannot be read: {watch['problem']}" if watch["problem"] else ""
    return " · ".join(filter(None, facts)) + problem
