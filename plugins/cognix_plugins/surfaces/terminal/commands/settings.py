"""Commands about the settings and the persona."""

import re
from functools import partial

from cognix.plugin import Json, JsonObject

from ..dialogs import edit
from ..screen import one_line
from ..terminal import CommandError, Terminal
from ..words import split_word, typed_value, written

_TEXT_SETTINGS = {"brain", "model", "persona", "language", "answer_length"}


async def settings(term: Terminal, words: str) -> None:
    name, typed = split_word(words)
    current = _flat(await term.get("/settings"))
    if not name:
        term.screen.table((key, one_line(written(value), 50)) for key, value in current.items())
        term.screen.hint(f"{term.prefix}settings NAME VALUE changes one.")
    elif typed:
        group, dot, member = name.partition(".")
        value = _value(name, typed)
        changed = await term.patch("/settings", {group: {member: value} if dot else value})
        term.screen.show(f"{name} is now {written(_flat(changed).get(name, changed[group]))}")
    elif name in current:
        term.screen.show(written(current[name]))
    else:
        raise CommandError(f"There is no setting {name}. {term.prefix}settings lists them.")


async def persona(term: Terminal, words: str) -> None:
    async def load() -> str:
        return str((await term.get("/settings"))["persona"])

    if words == "show" or not (words or term.interactive):
        term.screen.show(await load())
    elif words:
        await _save_persona(term, words)
    elif not await edit(term, load, partial(_save_persona, term)):
        term.screen.show("The persona is unchanged.")


async def _save_persona(term: Terminal, text: str) -> None:
    if text in ("", "reset"):
        old = (await term.get("/settings"))["persona"]
        if (await term.patch("/settings", {"persona": None}))["persona"] != old:
            term.aside.hint(f"To bring it back: {term.prefix}persona TEXT. It was:")
            term.aside.show(old)
        term.screen.show("The persona is back to its default.")
    else:
        await term.patch("/settings", {"persona": text})
        term.screen.show("The persona is saved.")


def _flat(values: JsonObject) -> JsonObject:
    """With `families.memory` and the like in place of a table of switches."""
    flat: JsonObject = {}
    for name, value in values.items():
        is_table = value and isinstance(value, dict)
        flat |= {f"{name}.{key}": on for key, on in value.items()} if is_table else {name: value}
    return flat


def _value(name: str, typed: str) -> Json:
    if (name, typed) == ("quiet_hours", "off"):
        return None
    if name.endswith("_usd"):
        typed = re.sub(r"^\$\s*(?=\d)", "", typed)
    return typed if name in _TEXT_SETTINGS and typed != "null" else typed_value(typed)
