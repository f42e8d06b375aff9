"""Commands about the settings and the persona."""

import re
from functools import partial

from cognix.plugin import Json, JsonObject

from ..desk import Desk
from ..dialogs import edit
from ..mistakes import Mistake
from ..screen import one_line
from ..words import split_word, typed_value, written

_TEXT_SETTINGS = {"brain", "model", "persona", "language", "answer_length"}


async def settings(desk: Desk, words: str) -> None:
    name, typed = split_word(words)
    current = _flat(await desk.get("/settings"))
    if not name:
        desk.screen.table((key, one_line(written(value), 50)) for key, value in current.items())
        desk.screen.hint(f"{desk.prefix}settings NAME VALUE changes one.")
    elif typed:
        group, dot, member = name.partition(".")
        value = _value(name, typed)
        changed = await desk.patch("/settings", {group: {member: value} if dot else value})
        desk.screen.show(f"{name} is now {written(_flat(changed).get(name, changed[group]))}")
    elif name in current:
        desk.screen.show(written(current[name]))
    else:
        raise Mistake(f"There is no setting {name}. {desk.prefix}settings lists them.")


async def persona(desk: Desk, words: str) -> None:
    current = (await desk.get("/settings"))["persona"]
    if words == "show" or not (words or desk.interactive):
        desk.screen.show(current)
    elif words:
        await _save_persona(desk, words)
    elif not await edit(desk, current, partial(_save_persona, desk)):
        desk.screen.show("The persona is unchanged.")


async def _save_persona(desk: Desk, text: str) -> None:
    if text in ("", "reset"):
        old = (await desk.get("/settings"))["persona"]
        if (await desk.patch("/settings", {"persona": None}))["persona"] != old:
            desk.aside.hint(f"To bring it back: {desk.prefix}persona TEXT. It was:")
            desk.aside.show(old)
        desk.screen.show("The persona is back to its default.")
    else:
        await desk.patch("/settings", {"persona": text})
        desk.screen.show("The persona is saved.")


def _flat(values: JsonObject) -> JsonObject:
    """With `families.memory` and the like in place of a table of switches."""
    flat: JsonObject = {}
    for name, value in values.items():
        is_table = value and isinstance(value, dict)
        flat |= {f"{name}.{key}": on for key, on in value.items()} if is_table else {name: value}
    return flat


def _value(name: str, typed: str) -> Json:
    if name.endswith("_usd"):
        typed = re.sub(r"^\$\s*(?=\d)", "", typed)
    return typed if name in _TEXT_SETTINGS and typed != "null" else typed_value(typed)
