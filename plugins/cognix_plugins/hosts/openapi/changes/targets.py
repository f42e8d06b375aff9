"""Which reads show the things that a change acts on. No I/O."""

import functools
import re
from collections.abc import Iterator
from itertools import chain, islice
from urllib.parse import quote, unquote

from attrs import evolve

from cognix.plugin import Json, Risk, split_words

from ..calls.request import Catalog, Request
from ..classes.rules import fold
from ..spec import schema
from ..spec.operations import PLACEHOLDER, Operation
from ..spec.words import spaced

_KEY_WORD = re.compile(r"(?:id|uuid|uid|number|no|key|slug|name|ref|code|pk)s?")
_KEY = re.compile(r"\S{1,100}")
_MOST_VALUES, _MOST_REFERENCES, _MOST_LISTS = 50, 10, 40


_folded = functools.lru_cache(maxsize=4096)(fold)


def reader(catalog: Catalog, request: Request, path: str | None = None) -> Request | None:
    """The class 0 GET of a change's target, or of the same thing at `path`."""
    path = path or request.path
    if not (operation := catalog.operation("GET", path)):
        return None
    query = {name: value for name, value in request.query.items() if name in operation.query}
    read = catalog.offer("GET", path, query)
    return read if read and read.risk is Risk.READ else None


def item_path(request: Request) -> str | None:
    """The item that a change acts on: `/pulls/5` for `/pulls/5/merge`."""
    _, has_item, rest = request.operation.path.rpartition("}")
    if not has_item:
        return None
    parts = request.path.split("/")
    *above, last = parts[: len(parts) - rest.count("/")]
    return "/".join([*above, quote(unquote(last).removesuffix(rest.partition("/")[0]), safe="")])


def item_reader(catalog: Catalog, request: Request) -> Request | None:
    """The GET of that item or, if it has none, of the nearest item above it."""
    read, path = next(readers_above(catalog, request), None), request.path.rstrip("/")
    is_edit_of_item = request.method != "POST" and (item_path(request) or "").count("/") == (
        path.count("/")
    )
    if read and is_edit_of_item and read.path.rstrip("/").count("/") < path.count("/"):
        return None  # an edit of an item that cannot be read is no act on its parent
    return read


def places(catalog: Catalog, request: Request) -> list[Request]:
    """The GETs of a call's own path and of the nearest one above it, where these hold no id.

    Such a thing is the only one of its kind, as `/cart` is for `POST /cart/checkout`.
    """
    parts, found = request.path.rstrip("/").split("/"), []
    for end in range(len(parts), len((item_path(request) or "").split("/")), -1):
        path = "/".join(parts[:end])
        if read := reader(catalog, request, path) or reader(catalog, request, path + "/"):
            found.append(read)
            if end < len(parts):
                break
    return found


def adds_one(catalog: Catalog, request: Request) -> bool:
    """Whether it sends one more to a collection whose items can be read. Some apps use PUT."""
    if request.method == "PUT":
        listing = catalog.operation("GET", request.path)
        if not (listing and "array" in schema.types(listing.reply)):
            return False
        if not isinstance(request.body, dict) or not request.operation.says_201:
            return False
    child = f"{request.path.rstrip('/')}/1"
    found = catalog.operation("GET", child) or catalog.operation("GET", child + "/")
    return request.method in ("POST", "PUT") and bool(found)


def members(catalog: Catalog, request: Request) -> dict[str, Request]:
    """If an edit sends a list of things to their collection: the edit of each alone, by its id."""
    items, found = request.body, {}
    if request.method not in ("PUT", "PATCH") or not isinstance(items, list):
        return {}
    for item in items[:_MOST_VALUES]:
        if not (isinstance(item, dict) and type(key := item.get("id")) in (int, str)):
            return {}
        path = f"{request.path.rstrip('/')}/{quote(str(key), safe='')}"
        fields = {name: value for name, value in item.items() if name != "id"}
        if alone := catalog.offer(
            request.method, path + "/" * request.path.endswith("/"), {}, fields
        ):
            found[str(key)] = alone
    return found if len(found) == len(items) else {}


def list_reader(catalog: Catalog, request: Request, path: str) -> Request | None:
    """The GET of the list that holds the item at `path`."""
    if not (request.operation.path.rstrip("/").endswith("}") or path == item_path(request)):
        return None
    bare, parent = evolve(request, query={}), path.rstrip("/").rpartition("/")[0]
    return reader(catalog, bare, parent + "/") or (parent and reader(catalog, bare, parent)) or None


def readers_above(catalog: Catalog, request: Request) -> Iterator[Request]:
    """The GET of each item in a call's path, the innermost first."""
    bare = evolve(request, query={})
    parts, template = (item_path(request) or "").split("/"), request.operation.path.split("/")
    for end in range(len(parts), 1, -1):
        above = "/".join(parts[:end])
        if "{" in template[end - 1] and (
            read := reader(catalog, bare, above) or reader(catalog, bare, above + "/")
        ):
            yield read


def named_by(catalog: Catalog, request: Request, field: str, key: str) -> Request | None:
    """The GET of the thing that a field's value may stand for."""
    return next(_readers_of(catalog, request, _kind(field), key), None)


def referenced(catalog: Catalog, request: Request) -> list[Request]:
    """The GETs of things that only the arguments name, as `/invoices/5` for `invoice_id: 5`,
    or for `ids: [5]` in a call to `/invoices/pay`.

    It is a guess from a name, which can only add to what a card shows and compares.
    """
    given = [request.query, request.body]
    acted_on = request.path.rstrip("/").rpartition("/")[0].rpartition("/")[2]
    keys = {k: v for it in given if isinstance(it, dict) for k, v in it.items() if not _kind(k)}
    every = chain(_references(given, ""), _references(keys, spaced(acted_on)))
    named = dict.fromkeys(islice(every, _MOST_VALUES))
    found = (read for it in named for read in islice(_readers_of(catalog, request, *it), 1))
    return list(islice(found, _MOST_REFERENCES))


def can_be_referred_to(catalog: Catalog, operation: Operation) -> bool:
    """Whether some other operation has a field that is named for the thing that this one is on."""
    collection = operation.path.rpartition("/{")[0]
    kind = fold(collection.rpartition("/")[2])
    return any(
        kind in _spellings(_kind(name))
        for other in catalog.spec.operations
        if not other.path.startswith(collection)
        for shape in (other.reply, schema.items(other.reply), other.body and other.body.schema)
        for name in schema.fields(shape or {})
    )


def lists_under(catalog: Catalog, item: Request) -> tuple[list[Request], list[str]]:
    """The reads of what is listed under a thing, and the paths there that cannot be read."""
    bare = evolve(item, query={})
    paths = [
        item.path.rstrip("/") + end for end in below(catalog, item.operation) if "{" not in end
    ]
    found = {path: reader(catalog, bare, path) for path in paths}
    reads = [read for read in found.values() if read][:_MOST_LISTS]
    return reads, [path for path, read in found.items() if read not in reads]


def _references(value: Json, name: str) -> Iterator[tuple[str, str]]:
    """Each value that could be a key, with the kind of thing that its field is named for."""
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _references(item, _kind(inner) or name)
    elif isinstance(value, list):
        for item in value:
            yield from _references(item, name)
    elif name and type(value) in (int, str) and _KEY.fullmatch(str(value)):
        yield name, str(value)


def _kind(name: str) -> str:
    """`invoice` for `invoice_ids` or `invoiceNumber`; nothing for a bare `id`."""
    words = split_words(name)
    return " ".join(words[:-1] if words and _KEY_WORD.fullmatch(words[-1]) else words)


def _spellings(kind: str) -> tuple[str, ...]:
    """What its collection may be called. A `parent invoice` is one of the `invoices` too."""
    words = kind.split()
    names = ["".join(words[start:]) for start in range(len(words))]
    return tuple(it for name in names for it in (name, f"{name}s", f"{name}es", f"{name[:-1]}ies"))


def _readers_of(catalog: Catalog, request: Request, kind: str, key: str) -> Iterator[Request]:
    parts, bare = request.path.rstrip("/").split("/"), evolve(request, query={})
    spellings = _spellings(kind)
    items = [
        segments
        for operation in catalog.spec.operations
        if operation.method == "GET"
        and len(segments := operation.path.rstrip("/").split("/")) > 2
        and _folded(segments[-2]) in spellings
        and "{" in segments[-1]
    ]
    names = dict.fromkeys(segments[-2] for segments in items)
    near = [[*parts[:end], name] for end in range(len(parts), 0, -1) for name in names]
    far = [segments[:-1] for segments in items if "{" not in "".join(segments[:-1])]
    for collection in [*near, *far] if len(far) == 1 else near:
        path = "/".join([*collection, quote(key, safe="")])
        read = reader(catalog, bare, path) or reader(catalog, bare, path + "/")
        if read and read.operation.path.rstrip("/").split("/")[-2] == collection[-1]:
            yield read  # else the collection's name has only filled a placeholder


def below(catalog: Catalog, operation: Operation) -> list[str]:
    """What follows an item's path in each GET under it, as `/tasks` for `/projects/{id}`."""
    item = PLACEHOLDER.sub("{}", operation.path).rstrip("/")
    shapes = (
        PLACEHOLDER.sub("{}", it.path) for it in catalog.spec.operations if it.method == "GET"
    )
    return [
        shape.removeprefix(item)
        for shape in shapes
        if shape.startswith(f"{item}/") and shape != f"{item}/"
    ]
