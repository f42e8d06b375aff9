"""The request that takes a change back, where the spec and the classes allow one. No I/O."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from urllib.parse import quote, unquote, urljoin

from cognix.plugin import Json, JsonObject, Risk

from ..calls.comparing import is_hidden, is_time
from ..calls.request import Catalog, Request
from ..calls.transport import Reply
from ..spec import schema
from ..spec.document import mapping
from ..spec.operations import PLACEHOLDER, Operation
from .targets import below, reader

_SAME_CLOCK = timedelta(seconds=3)
_TICK = timedelta(milliseconds=20)
_ID_FIELDS = ("id", "number", "uuid", "slug", "key", "name")


def written_fields(request: Request, current: Json) -> list[str] | None:
    """The fields of the target that a change writes; None for all of it."""
    if not (isinstance(request.body, dict) and isinstance(current, dict)):
        return None
    if request.method == "PATCH":
        return list(request.body)
    if request.method == "PUT":
        names = request.body | _writable(request.operation)
        if _takes_any(request.operation):
            fixed = _read_only(request.operation)
            names |= {name: None for name in current if name not in fixed}
        return list(names)
    return None


def unsent_fields(catalog: Catalog, request: Request, current: Json) -> list[str]:
    """The fields with content that a PUT neither sends nor, by the spec, could send back."""
    if request.method != "PUT" or (written := written_fields(request, current)) is None:
        return []
    return [
        name
        for name in _content(catalog, request, current)
        if current[name] and name not in written and not name.startswith("/")
    ]


def inverse(catalog: Catalog, request: Request, before: Json) -> Request | None:
    """What undoes a PUT, PATCH or DELETE. `before` is None if the target did not exist."""
    read = reader(catalog, request)
    if read is None or read.query != request.query:  # the query does something that we cannot see
        return None
    if request.method == "DELETE":
        return _recreation(catalog, request, before)
    if before is None:
        return catalog.offer("DELETE", request.path, request.query)
    if request.body is None or is_hidden(before) or not _covers(before, request.body):
        return None
    if request.method == "PATCH" and not isinstance(request.body, dict):
        return None
    return catalog.offer(request.method, request.path, request.query, before)


def _covers(old: Json, new: Json) -> bool:
    """Whether an old value is known for each field that is set."""
    if not isinstance(new, dict):
        return not isinstance(old, dict) or new is None
    return old is None or (
        isinstance(old, dict) and all(name in old and _covers(old[name], new[name]) for name in new)
    )


def _recreation(catalog: Catalog, request: Request, before: Json) -> Request | None:
    """A call that makes a deleted thing again, if that brings all of it back."""
    if not isinstance(before, dict) or below(catalog, request.operation):
        return None
    content = _content(catalog, request, before)
    parent = request.path.rstrip("/").rpartition("/")[0]
    for method, path in ("POST", parent), ("POST", parent + "/"), ("PUT", request.path):
        if not (operation := catalog.operation(method, path)):
            continue
        names = _writable(operation) or (content if operation.body else [])
        body = {name: before[name] for name in names if before.get(name) is not None}
        lost = [name for name in content if before[name] and name not in body]
        if lost or is_hidden(body) or not (body or (method == "PUT" and not operation.body)):
            continue
        if again := catalog.offer(method, path, request.query, body or None):
            return again
    return None


def _content(catalog: Catalog, request: Request, thing: JsonObject) -> list[str]:
    """A thing's fields, less those that the app makes up for each new one.

    Those are what the spec marks as read-only and, of what no edit can set, the thing's own id,
    its own address and its times.
    """
    methods = ("GET", "PUT", "PATCH")
    operations = [it for method in methods if (it := catalog.operation(method, request.path))]
    fixed = {name for it in operations for name in _read_only(it)}
    writable = {name for it in operations for name in _writable(it)}
    key, ids = unquote(request.path.rstrip("/").rpartition("/")[2]), _id_fields(request.operation)

    def is_its_own(name: str, value: Json) -> bool:
        is_id = str(value) == key and name in ids
        return is_id or is_time(value) or str(value).rstrip("/").endswith(f"/{key}")

    return [
        name
        for name, value in thing.items()
        if name not in fixed and (name in writable or not is_its_own(name, value))
    ]


def _writable(operation: Operation) -> dict[str, Json]:
    return schema.fields(operation.body.schema) if operation.body else {}


def _read_only(operation: Operation) -> set[str]:
    shapes = [operation.reply, *([operation.body.schema] if operation.body else [])]
    return {
        name
        for shape in shapes
        for part in schema.parts(shape)
        for name, field in part.get("properties", {}).items()
        if field.get("readOnly")
    }


def _takes_any(operation: Operation) -> bool:
    """Whether its body may have fields that the spec does not list."""
    parts = schema.parts(operation.body.schema) if operation.body else []
    return not _writable(operation) or any("additionalProperties" in part for part in parts)


def promises_removal(catalog: Catalog, request: Request) -> bool:
    """Whether what a POST makes can be deleted, and the spec says that the reply will name it."""
    if request.method != "POST" or not (operation := _remover(catalog, request)):
        return False
    return request.operation.gives_location or any(
        name in part.get("properties", {})
        for part in schema.parts(request.operation.created)
        for name in _id_fields(operation)
    )


def _id_fields(operation: Operation) -> list[str]:
    return [*PLACEHOLDER.findall(operation.path)[-1:], *_ID_FIELDS]


def _remover(catalog: Catalog, request: Request) -> Operation | None:
    """The DELETE of what a POST creates, if it is allowed and the thing can be read."""
    child = PLACEHOLDER.sub("{}", request.operation.path).rstrip("/") + "/{}"
    found = {
        operation.method: (operation, rule.risk)
        for operation, rule in catalog.classes.rules.items()
        if PLACEHOLDER.sub("{}", operation.path).rstrip("/") == child
    }
    if {"GET", "DELETE"} <= found.keys() and found["GET"][1] is Risk.READ:
        operation, risk = found["DELETE"]
        return operation if risk < Risk.NEVER else None
    return None


def created_paths(catalog: Catalog, request: Request, reply: Reply) -> Iterator[str]:
    """Where what a POST made may be. Each is a guess until it has been read."""
    operation = _remover(catalog, request)
    if operation is None or (reply.status != 201 and request.operation.says_201):
        return  # where 201 means "made", another status means that it was there already
    collection, end = request.path.rstrip("/") + "/", "/" * operation.path.endswith("/")
    location = urljoin(catalog.url + request.path, reply.headers.get("location", ""))
    made = reply.value()
    keys: list[Json] = [unquote(location.removeprefix(catalog.url + collection).rstrip("/"))]
    if isinstance(made, dict):
        keys += [made.get(name) for name in _id_fields(operation)]
    for key in dict.fromkeys(str(key) for key in keys if type(key) in (str, int)):
        path = collection + quote(key, safe="") + end
        if catalog.operation("DELETE", path) is operation:
            yield path


def renamed_paths(request: Request, before: Json) -> Iterator[str]:
    """Where a target may be after a change to the field that its path is made of."""
    parent, _, last = request.path.rstrip("/").rpartition("/")
    if isinstance(before, dict) and isinstance(request.body, dict):
        for name, new in request.body.items():
            if isinstance(new, str) and str(before.get(name)).lower() == unquote(last).lower():
                yield f"{parent}/{quote(new, safe='')}" + "/" * request.path.endswith("/")


def is_new(request: Request, reply: Reply, thing: Json, sent_at: datetime) -> bool | None:
    """Whether a POST made this thing, and did not just find it. None if nothing tells.

    Status 201 says so. Otherwise the times that the app gave it do, by the app's own clock.
    """
    if reply.status == 201:
        return True
    with contextlib.suppress(ValueError, TypeError):
        skew = parsedate_to_datetime(reply.headers.get("date", "")) - datetime.now(UTC)
        if abs(skew) > _SAME_CLOCK:
            sent_at += skew - _SAME_CLOCK
    sent = mapping(request.body)
    fresh = []
    for name, value in thing.items():
        with contextlib.suppress(ValueError):
            if name not in sent and is_time(value) and (at := datetime.fromisoformat(value)).tzinfo:
                fresh.append(
                    at >= (sent_at - _TICK if at.microsecond else sent_at.replace(microsecond=0))
                )
    return all(fresh) if fresh else None
