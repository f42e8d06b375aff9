"""The request that takes a change back, where the spec and the classes allow one. No I/O."""

from collections.abc import Iterator
from urllib.parse import quote, unquote, urljoin

from attrs import evolve

from cognix.plugin import Json, Risk

from . import schema
from .comparing import is_bookkeeping, is_hidden, steady
from .request import Catalog, Request
from .spec import PLACEHOLDER, Operation
from .transport import Reply

_ID_FIELDS = ("id", "number", "uuid", "slug", "key", "name")


def reader(catalog: Catalog, request: Request, path: str | None = None) -> Request | None:
    """The class 0 GET of a change's target, or of the same thing at `path`."""
    path = path or request.path
    if not (operation := catalog.operation("GET", path)):
        return None
    query = {name: value for name, value in request.query.items() if name in operation.query}
    read = catalog.offer("GET", path, query)
    return read if read and read.risk is Risk.READ else None


def item_reader(catalog: Catalog, request: Request) -> Request | None:
    """The class 0 GET of the item that a change acts on: `/pulls/5` for `/pulls/5/merge`."""
    _, has_item, rest = request.operation.path.rpartition("}")
    if not has_item or (request.method != "POST" and not rest.strip("/")):
        return None  # an edit of the item itself, which reads the fields that it writes
    item = quote(unquote(request.path).removesuffix(rest))
    bare = evolve(request, query={})
    return reader(catalog, bare, item) or reader(catalog, bare, item + "/")


def changed_fields(request: Request, current: Json) -> list[str] | None:
    """The fields of the target that a change writes; None for all of it."""
    if not (isinstance(request.body, dict) and isinstance(current, dict)):
        return None
    if request.method == "PATCH":
        return list(request.body)
    if request.method == "PUT":
        return list({**request.body, **(_writable(request.operation) or steady(current))})
    return None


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
    below = request.operation.path.rstrip("/") + "/"
    if not isinstance(before, dict) or any(
        it.method == "GET" and it.path.startswith(below) and it.path != below
        for it in catalog.spec.operations
    ):
        return None
    parent = request.path.rstrip("/").rpartition("/")[0]
    for method, path in ("POST", parent), ("POST", parent + "/"), ("PUT", request.path):
        if not (operation := catalog.operation(method, path)):
            continue
        content = [name for name in before if not is_bookkeeping(name)]
        names = _writable(operation) or (content if operation.body else [])
        body = {name: before[name] for name in names if before.get(name) is not None}
        lost = [name for name in content if before[name] and name not in body]
        if lost or is_hidden(body) or not (body or (method == "PUT" and not operation.body)):
            continue
        if again := catalog.offer(method, path, request.query, body or None):
            return again
    return None


def _writable(operation: Operation) -> dict[str, Json]:
    return schema.fields(operation.body.schema) if operation.body else {}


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
    return [PLACEHOLDER.findall(operation.path)[-1], *_ID_FIELDS]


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
    if operation is None or (reply.status != 201 and "201" in request.operation.statuses):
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
