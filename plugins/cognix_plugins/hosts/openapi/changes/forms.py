"""Finds a written field in a read of its thing, where it may have another form. No I/O.

An app that takes `status: "offline"` may give `{value, label}`, and for `site_id` a whole `site`.
A form is a guess until a read after the change gives the value that was sent.
"""

import json
from collections.abc import Mapping
from typing import TypeAlias

from cognix.plugin import Json, JsonObject, split_words

from ..classes import templates
from ..classes.rules import fold
from ..classes.templates import Steps
from ..spec import schema
from ..spec.document import mapping

View: TypeAlias = Mapping[str, Steps | str]
"""For each written field that is not read as it is written: the way to it, or a template."""

_NUMBERS = ("id", "value", "pk")
_TEXTS = ("value", "id", "uuid", "key", "slug", "code", "login", "username", "name")
_IDS = ("id", "uuid", "uid", "pk", "key", "slug", "login", "username", "name", "url")
_PLAIN = {"integer": int, "number": int, "string": str}


def part(thing: Json, how: Steps | str) -> Json:
    try:
        if isinstance(how, str):
            return templates.fill(how, {"before": thing})
        return templates.select(thing, how)
    except templates.Missing:
        return None


def as_written(thing: Json, view: View) -> Json:
    """A thing, with the fields of the view in the form that a change writes them."""
    if not (view and isinstance(thing, dict)):
        return thing
    return thing | {name: part(thing, how) for name, how in view.items()}


def sources(how: Steps | str) -> list[str]:
    """The fields of a read that a part is taken from."""
    ways = templates.references(how, "before") if isinstance(how, str) else [list(how)]
    return [steps[0] for steps in ways if steps]


def find(name: str, sent: Json, shape: JsonObject, before: JsonObject, after: Json) -> Steps | None:
    """The way to a field's value, if a read has it. `after` is None until the change is made."""
    if (source := _source(name, before)) is None:
        return _in_a_part(name, sent, before, after)
    old, new = before[source], mapping(after).get(source)
    sample = new or old
    steps = [source, "*"] if isinstance(sample, list) else [source]
    record = sample[0] if isinstance(sample, list) and sample else sample
    kinds = _plain_kinds(sent, shape)
    if not (isinstance(record, dict) and record and kinds):
        return [source] if source == name or not isinstance(record, dict) else None
    if after is not None and sent and new != old:
        keys = dict.fromkeys([*_TEXTS, *record])
        return next((it for key in keys if _same(part(after, it := [*steps, key]), sent)), None)
    names = [*(_NUMBERS if int in kinds else ()), *(_TEXTS if str in kinds else ())]
    found = [key for key in names if type(record.get(key)) in kinds]
    is_clear = found[:1] in (["id"], ["value"]) or len({record[key] for key in found}) == 1
    if found and (sent or is_clear):
        return [*steps, found[0]]
    return [source] if source == name and not (sent or old) else None


def writable_part(value: Json, shape: JsonObject) -> Json:
    """A value less what is read-only in it. A thing that it refers to goes by its id, if it may."""
    if isinstance(value, list):
        return [writable_part(item, schema.items(shape)) for item in value]
    if type(value) is int and value in (0, 1) and schema.types(shape)[:1] == ["boolean"]:
        return bool(value)
    if not (isinstance(value, dict) and (known := schema.fields(shape))):
        return value
    if type(value.get("id")) is int and "integer" in schema.types(shape):
        return value["id"]
    listed = {name for it in schema.parts(shape) for name in it.get("properties", ())}
    return {
        name: writable_part(item, known.get(name, {}))
        for name, item in value.items()
        if name in known or not (name in listed or "id" in value)
    }


def _source(name: str, thing: JsonObject) -> str | None:
    if name in thing:
        return name
    *words, last = split_words(name) or [""]
    stem = "".join(words)
    spellings = {"id": [stem], "ids": [f"{stem}s", f"{stem}es", f"{stem[:-1]}ies"]}.get(last, [])
    return next((it for it in thing if fold(it) in (fold(name), *spellings)), None)


def _in_a_part(name: str, sent: Json, before: JsonObject, after: Json) -> Steps | None:
    """As `rating` is in `exif`. An object with an id is another thing, and no part of this one."""
    parts = [
        key
        for key, it in before.items()
        if name in mapping(it) and not any(fold(inner) in _IDS for inner in it)
    ]
    if len(parts) != 1 or isinstance(before[parts[0]][name], dict):
        return None
    way = [parts[0], name]
    return way if after is None or sent is None or _same(part(after, way), sent) else None


def _plain_kinds(sent: Json, shape: JsonObject) -> set[type]:
    """The types of the plain values that a field takes, by what was sent or else by its schema."""
    if sent not in (None, "", [], 0):
        return {type(it) for it in (sent if isinstance(sent, list) else [sent])} & {int, str}
    types = [*schema.types(shape), *schema.types(schema.items(shape))]
    return {_PLAIN[it] for it in types if it in _PLAIN}


def _same(read: Json, sent: Json) -> bool:
    """An app may keep a list in an order of its own."""
    if isinstance(read, list) and isinstance(sent, list):
        return sorted(map(json.dumps, read)) == sorted(map(json.dumps, sent))
    return bool(read == sent)
