"""The way back from a creation or a deletion, where the spec shows one. No I/O."""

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
from .targets import adds_one, below, reader
from .wrapping import bare, bare_shape, core, holder_in, unwrapped

_SAME_CLOCK = timedelta(seconds=3)
_TICK = timedelta(milliseconds=20)
_ID_FIELDS = ("id", "number", "uuid", "slug", "key", "name")


def recreation(catalog: Catalog, request: Request, before: Json) -> Request | None:
    """A call that makes a deleted thing again, if that brings all of it back."""
    if not isinstance(before, dict) or below(catalog, request.operation):
        return None
    read = reader(catalog, request)
    if read is None or read.query != request.query:  # the query does something that we cannot see
        return None
    before = bare(request.operation, before)
    held = content(catalog, request, before)
    parent = request.path.rstrip("/").rpartition("/")[0]
    for method, path in ("POST", parent), ("POST", parent + "/"), ("PUT", request.path):
        if not (operation := catalog.operation(method, path)):
            continue
        names = writable(operation) or (held if operation.body else [])
        body = {name: before[name] for name in names if before.get(name) is not None}
        lost = [name for name in held if before[name] and name not in body]
        if lost or is_hidden(body) or not (body or (method == "PUT" and not operation.body)):
            continue
        shape = operation.body.schema if operation.body else {}
        if (key := holder_in(operation, shape)) and writable(operation) != schema.fields(
            schema.children(shape, read_only=True)[key]
        ):
            continue  # JSON:API wants the thing's type too
        again = catalog.offer(method, path, request.query, {key: body} if key else body or None)
        if again and not again.mismatches:
            return again
    return None


def content(catalog: Catalog, request: Request, thing: JsonObject) -> list[str]:
    """A thing's fields, less those that the app makes up for each new one.

    Those are what the spec marks as read-only and, of what no edit can set, the thing's own id,
    its own address and its times.
    """
    methods = ("GET", "PUT", "PATCH")
    operations = [it for method in methods if (it := catalog.operation(method, request.path))]
    fixed = {name for it in operations for name in read_only(it)}
    settable = {name for it in operations for name in writable(it)}
    key, ids = unquote(request.path.rstrip("/").rpartition("/")[2]), id_fields(request.operation)

    def is_its_own(name: str, value: Json) -> bool:
        is_id = str(value) == key and name in ids
        return is_id or is_time(value) or str(value).rstrip("/").endswith(f"/{key}")

    return [
        name
        for name, value in thing.items()
        if name not in fixed and (name in settable or not is_its_own(name, value))
    ]


def writable(operation: Operation) -> dict[str, Json]:
    return schema.fields(bare_shape(operation, operation.body.schema)) if operation.body else {}


def read_only(operation: Operation) -> set[str]:
    shapes = [operation.reply, *([operation.body.schema] if operation.body else [])]
    return {
        name
        for shape in shapes
        for part in schema.parts(bare_shape(operation, shape))
        for name, field in part.get("properties", {}).items()
        if field.get("readOnly")
    }


def promises_removal(catalog: Catalog, request: Request) -> bool:
    """Whether what a POST makes can be deleted, and the spec says that the reply will name it."""
    if not (operation := _remover(catalog, request)):
        return False
    return request.operation.gives_location or any(
        name in part.get("properties", {})
        for part in schema.parts(bare_shape(request.operation, request.operation.created))
        for name in id_fields(operation)
    )


def id_fields(operation: Operation) -> list[str]:
    return [*PLACEHOLDER.findall(operation.path)[-1:], *_ID_FIELDS]


def _remover(catalog: Catalog, request: Request) -> Operation | None:
    """The DELETE of what a POST creates, if it is allowed and the thing can be read."""
    if request.method != "POST" and not adds_one(catalog, request):
        return None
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
    made = core(request.operation, reply.value())
    keys: list[Json] = [unquote(location.removeprefix(catalog.url + collection).rstrip("/"))]
    if isinstance(made, dict):
        keys += [made.get(name) for name in id_fields(operation)]
    for key in dict.fromkeys(str(key) for key in keys if type(key) in (str, int)):
        path = collection + quote(key, safe="") + end
        if catalog.operation("DELETE", path) is operation:
            yield path


def is_same_thing(found: Json, made: Json) -> bool:
    """An id in a reply need not be the one that paths use, and Undo must not delete another.

    Times identify nothing: a reply often has more digits of one than the app goes on to store.
    """
    if not (isinstance(found, dict) and isinstance(made, dict)):
        return False
    shared = [
        name
        for name, value in made.items()
        if name in found and type(value) in (str, int) and not is_time(value)
    ]
    return bool(shared) and all(found[name] == made[name] for name in shared)


def renamed_paths(request: Request, before: Json) -> Iterator[str]:
    """Where a target may be after a change to the field that its path is made of."""
    parent, _, last = request.path.rstrip("/").rpartition("/")
    if isinstance(before, dict):
        for name, new in mapping(unwrapped(request, before).body).items():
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
    sent = mapping(bare(request.operation, request.body))
    fresh = []
    for name, value in mapping(thing).items():
        with contextlib.suppress(ValueError):
            if name not in sent and is_time(value) and (at := datetime.fromisoformat(value)).tzinfo:
                fresh.append(
                    at >= (sent_at - _TICK if at.microsecond else sent_at.replace(microsecond=0))
                )
    return all(fresh) if fresh else None
