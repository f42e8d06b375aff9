"""Commands about how Cognix is set up and what it costs."""

import json

from cognix.plugin import Json, JsonObject

from .desk import Desk, Mistake, edit, split_word
from .screen import one_line

_TEXT_SETTINGS = {"brain", "model", "persona", "language", "answer_length"}
_SWITCH_WORDS = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}


async def settings(desk: Desk, words: str) -> None:
    name, typed = split_word(words)
    current = _flat(await desk.get("/settings"))
    if not name:
        desk.screen.table((key, one_line(written(value), 50)) for key, value in current.items())
        desk.screen.hint(f"{desk.prefix}settings NAME VALUE changes one.")
    elif typed:
        group, dot, member = name.partition(".")
        value = _value(name, typed)
        changed = await change(desk, {group: {member: value} if dot else value})
        desk.screen.show(f"{name} is now {written(_flat(changed).get(name, changed[group]))}")
    elif name in current:
        desk.screen.show(written(current[name]))
    else:
        raise Mistake(f"There is no setting {name}. {desk.prefix}settings lists them.")


async def persona(desk: Desk, words: str) -> None:
    current = (await desk.get("/settings"))["persona"]
    if words == "show" or not (words or desk.interactive):
        desk.screen.show(current)
    elif (text := words or await edit(current)) is None:
        desk.screen.show("The persona is unchanged.")
    elif text in ("", "reset"):
        await change(desk, {"persona": None})
        desk.screen.show("The persona is back to its default.")
    else:
        await change(desk, {"persona": text})
        desk.screen.show("The persona is saved.")


async def brain(desk: Desk, words: str) -> None:
    if words:
        await change(desk, {"brain": _value("brain", words)})
        desk.screen.show(f"Brain: {brain_title(await desk.get('/status'))}")
        await desk.client.request("POST", "/warm")
        return
    desk.screen.hint("Asking each CLI…")
    brains = (await desk.get("/brains"))["brains"]
    desk.screen.table(((b["name"], b["title"], _readiness(b)) for b in brains), empty="No brains.")
    desk.screen.hint("/brain NAME switches. The thread carries over.")


async def model(desk: Desk, words: str) -> None:
    if words:
        words = "null" if words == "default" else words
        await change(desk, {"model": _value("model", words)})
    desk.screen.show(f"Brain: {brain_title(await desk.get('/status'))}")
    if not words:
        brains = (await desk.get("/brains"))["brains"]
        if models := [name for b in brains if b["active"] for name in b["models"]]:
            desk.screen.show(f"Models: {', '.join(models)}")
        desk.screen.hint("/model NAME switches, and /model default leaves it to the brain.")


async def status(desk: Desk, words: str) -> None:
    state = await desk.get("/status")
    actors = state["health"]["actors"]
    ailing = [f"{name} is {health}" for name, health in actors.items() if health != "running"]
    desk.screen.table(
        [
            ("Brain", brain_title(state)),
            ("Host", state["host"]["title"]),
            ("Health", "\n".join([*ailing, *state["health"]["problems"]]) or "all running"),
            ("Version", state["version"]),
            ("Data", str(desk.client.data_dir)),
        ]
    )


async def spend(desk: Desk, words: str) -> None:
    days = (await desk.get("/spend"))["days"]
    desk.screen.table(
        (
            (
                day["day"],
                day["brain"],
                "no cost reported" if day["usd"] is None else f"${day['usd']:.2f}",
                f"{day['turns']} turn{'' if day['turns'] == 1 else 's'}",
            )
            for day in days
        ),
        empty="Nothing has been spent yet.",
    )


def brain_title(state: JsonObject) -> str:
    if (active := state["brain"]) is None:
        return "no brain"
    return f"{active['title']} ({active['model']})" if active["model"] else str(active["title"])


def _readiness(entry: JsonObject) -> str:
    if not entry["installed"]:
        return "not installed"
    facts = [
        "in use" if entry["active"] else "installed",
        entry["version"],
        "not signed in" if entry["signed_in"] is False else "",
        "cannot run: see `cognix brains`" if entry["problem"] else "",
        "lock proved" if entry["proven"] else "",
    ]
    return ", ".join(filter(None, facts))


async def change(desk: Desk, changes: JsonObject) -> JsonObject:
    changed: JsonObject = await desk.client.request("PATCH", "/settings", json=changes)
    return changed


def _flat(values: JsonObject) -> JsonObject:
    """With `families.memory` and the like in place of a table of switches."""
    flat: JsonObject = {}
    for name, value in values.items():
        is_table = value and isinstance(value, dict)
        flat |= {f"{name}.{key}": on for key, on in value.items()} if is_table else {name: value}
    return flat


def written(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _value(name: str, typed: str) -> Json:
    return typed if name in _TEXT_SETTINGS and typed != "null" else typed_value(typed)


def typed_value(typed: str) -> Json:
    """What a typed value stands for. The service judges whether it suits its place."""
    try:
        return json.loads(typed, parse_constant=str)
    except ValueError:
        return _SWITCH_WORDS.get(typed.lower(), typed)
