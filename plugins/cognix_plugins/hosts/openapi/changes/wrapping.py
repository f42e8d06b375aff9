"""Takes a thing out of its envelope, and puts an edit's fields into one. No I/O.

An envelope is `{data: {...}}`, or `{task: {...}}` at a path that names tasks, with nothing beside
it but words about the reply. JSON:API keeps the fields one level further down.
"""

import re

from attrs import asdict, evolve, frozen

from cognix.plugin import Json, JsonObject

from ..calls.request import Request
from ..classes.rules import fold
from ..spec import schema
from ..spec.document import mapping
from ..spec.operations import Operation

_HOLDERS = ("data", "result", "item", "record", "resource", "object", "payload", "response")
_ABOUT_THE_REPLY = re.compile(
    r"meta|links|included|jsonapi|status(?:code)?|success|ok|code|messages?|msg|errors?|warnings?"
    r"|(?:request|trace)id|apiversion|timestamp"
)
_JSON_API = {"type", "id", "attributes", "relationships", "links", "meta"}


@frozen(kw_only=True)
class _Unwrapped(Request):
    """Its body is the fields alone, so it is not to be sent."""

    wrapper: JsonObject


def bare(operation: Operation, value: Json) -> Json:
    """The thing that a value holds, or else the value itself."""
    if (key := _holder(operation, value)) is None:
        return value
    if not _is_json_api(inner := value[key]):
        return inner
    related = mapping(inner.get("relationships"))
    links = {name: {"data": it["data"]} for name, it in related.items() if "data" in mapping(it)}
    return ({"id": inner["id"]} if "id" in inner else {}) | mapping(inner.get("attributes")) | links


def core(operation: Operation, value: Json) -> Json:
    """The fields that say which thing a value is. Unlike `bare`, they may not be all of it."""
    key = core_field(value)
    return value[key] if key and _holder(operation, value) is None else bare(operation, value)


def core_field(value: Json) -> str | None:
    """The `data` of `{data: {id, ...}, permissions: {...}}`, which has no plain field itself."""
    if not all(isinstance(it, dict | list) for it in mapping(value).values()):
        return None
    held = (name for name, it in mapping(value).items() if "id" in mapping(it))
    return next((name for name in held if fold(name) in _HOLDERS), None)


def target(request: Request, read: Json) -> Json:
    """What a change writes to in a read of it.

    A field that it sends by name is no envelope, unless that holds the thing's id.
    """
    inner, body = bare(request.operation, read), request.body
    is_field = _holder(request.operation, read) in mapping(body) and "id" not in inner
    return read if is_field or not isinstance(body, dict | None) else inner


def unwrapped(request: Request, thing: Json) -> Request:
    """An edit with its bare fields as its body. A field of the thing is no envelope."""
    operation, body = request.operation, request.body
    key, fields = _holder(operation, body), bare(operation, body)
    if key is None or len(body) > 1 or not isinstance(thing, dict) or key in thing:
        return request
    replied = schema.children(bare_shape(operation, operation.reply), read_only=True)
    if key in replied and _holder(operation, dict.fromkeys(replied, replied)) != key:
        return request  # a read leaves it out while it is empty
    is_declared = operation.body and holder_in(operation, operation.body.schema)
    if not (is_declared or fields.keys() & thing.keys()):
        return request
    found = _Unwrapped(**asdict(request, recurse=False) | {"body": fields}, wrapper=body)
    has_more = _is_json_api(body[key]) and body[key].keys() & {"meta", "links"}
    return request if has_more or wrap(found, fields) != body else found  # a card shows all of it


def wrap(request: Request, fields: Json) -> Json:
    """A body that has these fields where an `unwrapped` request had its own."""
    if not isinstance(request, _Unwrapped):
        return fields
    [(key, inner)] = request.wrapper.items()
    if not _is_json_api(inner):
        return {key: fields}
    related = mapping(inner.get("relationships"))
    parts = {
        "attributes": {k: v for k, v in fields.items() if k != "id" and k not in related},
        "relationships": {k: v for k, v in fields.items() if k in related},
    }
    return {key: inner | {name: it for name, it in parts.items() if name in inner}}


def with_body(request: Request, body: Json) -> Request:
    """The call as it is sent, with another body in the form of its own."""
    parts = asdict(request, recurse=False) | {"body": wrap(request, body)}
    return Request(**{name: it for name, it in parts.items() if name != "wrapper"})


def like(request: Request, other: Request, fields: Json) -> Request:
    """`other`, whose body `wrap` made of these fields, unwrapped as `request` is."""
    return evolve(request, **asdict(other, recurse=False) | {"body": fields})


def writable(request: Request) -> dict[str, JsonObject]:
    """The schema of each field that its body can set."""
    operation = request.operation
    shape = operation.body.schema if operation.body else {}
    return schema.fields(bare_shape(operation, shape) if isinstance(request, _Unwrapped) else shape)


def holder_in(operation: Operation, shape: JsonObject) -> str | None:
    """The field that holds the thing, if a schema is that of an envelope."""
    fields = schema.children(shape, read_only=True)
    key = _holder(operation, dict.fromkeys(fields, fields))
    return key if key and schema.children(fields[key], read_only=True) else None


def bare_shape(operation: Operation, shape: JsonObject) -> JsonObject:
    """The schema of what `bare` gives."""
    if (key := holder_in(operation, shape)) is None:
        return shape
    inner = schema.children(shape, read_only=True)[key]
    if not _is_json_api(fields := schema.children(inner, read_only=True)):
        return inner
    own = {"properties": {name: it for name, it in fields.items() if name == "id"}}
    return {"allOf": [own, fields.get("attributes", {})]}


def _holder(operation: Operation, value: Json) -> str | None:
    names = [it for it in mapping(value) if not _ABOUT_THE_REPLY.fullmatch(fold(it))]
    if not names:  # a message may be the thing itself
        names = [it for it in mapping(value) if _is_named_in(operation, it)]
    if len(names) != 1 or not (isinstance(inner := value[names[0]], dict) and inner):
        return None
    return names[0] if fold(names[0]) in _HOLDERS or _is_named_in(operation, names[0]) else None


def _is_named_in(operation: Operation, name: str) -> bool:
    parts = (it.partition(".")[0] for it in operation.path.split("/") if it and it[0] != "{")
    kind, word = fold(["", *parts][-1]), fold(name)
    return kind in (word, f"{word}s", f"{word}es", f"{word[:-1]}ies")


def _is_json_api(fields: JsonObject) -> bool:
    has_parts = isinstance(fields.get("attributes", fields.get("relationships")), dict)
    return has_parts and fields.keys() <= _JSON_API
