"""What `api_search` tells a model of the operations that it found, or of a part of one."""

import json
import re
from collections.abc import Callable, Mapping
from textwrap import shorten

from cognix.plugin import Json, JsonObject, Result, Risk

from ..calls import bodies, headers, paths
from ..calls.request import Catalog, why_not_callable
from ..classes.rules import Rule
from ..spec import schema
from ..spec.inputs import Parameter
from ..spec.operations import Operation, identify
from .index import Index

RuleOf = Callable[[Operation], Rule | None]

_DETAILED, _LISTED = 5, 10
_FIRST_ROOM, _NEXT_ROOM, _OPENED_ROOM = 1000, 300, 2500
"""About how many bytes a query or a body may take: in the best result, the next, and by itself."""
_FATES = ("0: reads", "1: runs, with Undo", "2: the owner confirms", "3: always refused")
_PART = re.compile(
    r"\s*(GET|POST|PUT|PATCH|DELETE)\s+(/\S*)(?:\s+((?:body|query|headers|path|reply)(?:[.\[].*?)?))?\s*"
)


def search_result(index: Index, query: str, rule_of: RuleOf) -> Result:
    if not (found := index.search(query, _LISTED)):
        return Result("No operation matches. Try other words for the thing.", "no results")
    results = [
        describe(it, rule_of(it), rank < _DETAILED, _NEXT_ROOM if rank else _FIRST_ROOM)
        for rank, it in enumerate(found)
    ]
    for entry in [it for it in results if "open" in it][1:]:
        del entry["open"]
    return Result(results, "1 result" if len(found) == 1 else f"{len(found)} results")


def opened(catalog: Catalog, query: str, rule_of: RuleOf) -> Result | None:
    """The operation or the part that a query such as `POST /runs body.state` names, if it does."""
    if not (match := _PART.fullmatch(query)):
        return None
    method, path, place = match.groups()
    named = (it for it in catalog.spec.operations if it.identity == identify(method, path))
    if not (operation := next(named, None) or catalog.operation(method, path)):
        return None
    if not place:
        entry = describe(operation, rule_of(operation), True, _OPENED_ROOM)
        if operation.description not in ("", entry.get("summary")):
            entry["description"] = _short(operation.description, 600)
        return Result([entry], "1 result")
    return Result(_part(operation, re.sub(r"\[\d*]", "", place)), "1 part")


def describe(
    operation: Operation, rule: Rule | None, detailed: bool, room: int = _FIRST_ROOM
) -> JsonObject:
    about = operation.summary or operation.description or operation.name
    entry: JsonObject = {
        "method": operation.method,
        "path": operation.path,
        "summary": _short(about, 200 if detailed else 100),
        "class": _FATES[rule.risk] if rule else "none: always refused",
        "cannot": why_not_callable(operation),
    }
    if detailed and rule and rule.risk is not Risk.NEVER:
        entry["class_with_field"] = {it.name: int(it.risk) for it in rule.fields}
        declared = headers.settable(operation).items()
        settable = {name: it for name, it in declared if it.required or room >= _FIRST_ROOM}
        inputs = {
            "query": _listed(_as_object(operation.query), room),
            "headers": _listed(_as_object(settable), room),
            "body": operation.body and bodies.outline(operation.body, room),
        }
        entry |= inputs | _media(operation)
        if cut := [name for name, it in inputs.items() if _is_cut(it)]:
            part = "body.FIELD" if "body" in cut else cut[0]
            entry["open"] = f'api_search "{operation} {part}"'
    entry["deprecated"] = operation.deprecated
    return {name: value for name, value in entry.items() if value}


def _media(operation: Operation) -> JsonObject:
    """What a model cannot tell from the body's outline."""
    body = operation.body
    has_file = any(
        it.kind == "multipart" and any(map(bodies.holds_files, schema.fields(it.schema).values()))
        for it in operation.bodies
    )
    is_text = body and body.kind == "raw" and schema.fields(body.schema)
    return {
        "file": has_file and bodies.FILE_HINT,
        "send_as": body and is_text and f"a string of {body.media_type}",
    }


def _part(operation: Operation, place: str) -> Json:
    shape: JsonObject = {
        "properties": {
            "body": operation.body.schema if operation.body else {},
            "query": _as_object(operation.query),
            "headers": _as_object(headers.settable(operation)),
            "path": _as_object({it.name: it.parameter for it in paths.slots(operation)}),
            "reply": operation.reply or operation.created,
        }
    }
    rest, is_reply = place, place.startswith("reply")
    while rest:
        known = schema.children(schema.innermost(shape), read_only=is_reply)
        step = rest.partition(".")[0]
        if name := max(
            (it for it in known if f"{rest}.".startswith(f"{it}.")), key=len, default=""
        ):
            shape, step = known[name], name
        elif not step.isdecimal():
            there = schema.nearest(step, known, 60) or "no fields"
            return f"{place.removesuffix(rest).rstrip('.')} has no {step!r}. It has {there}."
        rest = rest[len(step) + 1 :]
    inner = schema.innermost(shape)
    fields = _listed(inner, _OPENED_ROOM, is_whole=True, read_only=is_reply)
    found = {
        "part": f"{operation} {place}",
        "about": _short(schema.about(shape), 600),
        "is": fields if fields and inner is shape else [fields] if fields else schema.sketch(shape),
        "limits": schema.limits(shape),
        "media_types": place == "body" and [it.range or it.media_type for it in operation.bodies],
    }
    return {name: value for name, value in found.items() if value}


def _as_object(parameters: Mapping[str, Parameter]) -> JsonObject:
    """Parameters as the fields of one schema."""
    return {
        "properties": {
            name: {"allOf": [it.schema], "description": it.description}
            for name, it in parameters.items()
        },
        "required": [name for name, it in parameters.items() if it.required],
    }


def _listed(
    shape: JsonObject, room: int, *, is_whole: bool = False, read_only: bool = False
) -> JsonObject:
    """An object's fields, each with a few words on it if there is room."""
    if not (known := schema.children(shape, read_only=read_only)):
        return {}
    sketch = schema.sketch(shape, room, is_whole=is_whole, read_only=read_only)
    for width in 160 if is_whole else 80, 40:
        hinted = {
            name: f"{it} ({_short(about, width)})"
            if isinstance(it, str)
            and (about := schema.about(known.get(name.removesuffix("*"), {})))
            else it
            for name, it in sketch.items()
        }
        if len(json.dumps(hinted, ensure_ascii=False)) <= room * (2 if is_whole else 1):
            return hinted
    return dict(sketch)


def _is_cut(sketch: Json) -> bool:
    if isinstance(sketch, dict):
        return "…" in sketch or any(map(_is_cut, sketch.values()))
    if isinstance(sketch, list):
        return any(map(_is_cut, sketch))
    return isinstance(sketch, str) and (sketch.startswith("{") or "|…" in sketch)


def _short(text: str, width: int) -> str:
    return shorten(text[: 2 * width], width, placeholder="…")
