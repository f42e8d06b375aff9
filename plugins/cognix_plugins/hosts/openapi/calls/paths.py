"""An operation's path: its placeholders, their values in a call, and its form on the wire.

A call's own spelling has one segment for each of the template's, with `%2F` for a slash in a
value and commas between the items of a list.
"""

import contextlib
import itertools
import json
import re
from urllib.parse import quote, unquote

from attrs import frozen

from cognix.plugin import Json

from ..spec import schema
from ..spec.inputs import Parameter
from ..spec.operations import PLACEHOLDER, Operation
from . import styles

_STAR = re.compile(r"(?<=/)\*\*?(?=/|:|$)")
_MODIFIER = re.compile(r"^[+*]+|[+*]+$|[:=].*")
_CATCH_ALL = re.compile(r"^[+*]|[+*]$|:path$|^(?:file)?path$", re.IGNORECASE)
_TEXT = Parameter({}, required=True, description="", separator=",")


@frozen
class Slot:
    """A placeholder."""

    name: str
    parameter: Parameter
    spans: bool
    """Whether the app takes it from several segments. Its slashes are then sent as they are."""


def template(operation: Operation) -> str:
    """Its path, with each `*` as a placeholder: `{*}`, then `{*2}`."""
    names = itertools.chain([""], itertools.count(2))
    return _STAR.sub(lambda _: f"{{*{next(names)}}}", operation.path)


def slots(operation: Operation) -> list[Slot]:
    found = []
    for written in PLACEHOLDER.findall(template(operation)):
        is_bare = written in operation.path_parameters or not written.strip("*0123456789")
        name = written if is_bare else _MODIFIER.sub("", written)
        parameter = operation.path_parameters.get(name, _TEXT)
        found.append(Slot(name, parameter, parameter.spans or bool(_CATCH_ALL.search(written))))
    return found


def encode(segment: str) -> str:
    return quote(segment, safe=":@,=$")


def values(operation: Operation, path: str) -> list[tuple[Slot, str]]:
    """Each placeholder with its value. There are none if the path is not the operation's."""
    found: list[str] = []
    for part, segment in zip(template(operation).split("/"), path.split("/"), strict=False):
        pattern = "(.+|^$)".join(map(re.escape, PLACEHOLDER.split(part)[::2]))
        if not (match := re.fullmatch(pattern, unquote(segment))):
            return []
        found += match.groups()
    return list(zip(slots(operation), found, strict=False))


def on_the_wire(operation: Operation, path: str) -> str:
    given = values(operation, path)
    if not any(slot.spans or slot.parameter.style for slot, _ in given):
        return path
    literals = PLACEHOLDER.split(template(operation))[::2]
    written = [*itertools.starmap(_written, given), ""]
    return "".join(
        quote(literal, safe=":@,=$/") + value
        for literal, value in zip(literals, written, strict=True)
    )


def parsed(slot: Slot, value: str) -> Json:
    """A path's value as the list, object or number that it stands for."""
    it, types = slot.parameter, schema.types(slot.parameter.schema)
    if it.style == "json":
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    items = value.split(it.separator or ",")
    if "array" in types:
        return styles.typed(items, it.schema)
    if "object" in types and "string" not in types:
        flat = items if it.separator else [half for item in items for half in item.split("=", 1)]
        if len(flat) % 2 == 0:
            return styles.typed(dict(zip(flat[::2], flat[1::2], strict=True)), it.schema)
    return styles.typed(value, it.schema)


def _written(slot: Slot, value: str) -> str:
    it, types = slot.parameter, schema.types(slot.parameter.schema)
    sent = encode(value).replace("%2F", "/") if slot.spans else encode(value)
    items = sent.split(",") if not it.separator and {"array", "object"} & {*types} else [sent]
    if it.style == "label":
        return "".join(f".{item}" for item in items)
    if it.style == "matrix":
        name = "" if "object" in types and not it.separator else f"{encode(slot.name)}="
        return "".join(f";{name}{item}" for item in items)
    return sent
