"""Which reads show the things that a change acts on. No I/O."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote, unquote

from attrs import evolve

from cognix.plugin import Risk

from .classes import fold
from .request import Catalog, Request
from .spec import PLACEHOLDER, Operation

_REFERENCE = re.compile(r"(.+?)(?:[_-](?i:id)|I[dD])")
_MOST_REFERENCES = 3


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
    return quote(unquote(request.path).removesuffix(rest)) if has_item else None


def item_reader(catalog: Catalog, request: Request) -> Request | None:
    """The GET of that item or, if it has none, of the nearest item above it."""
    bare, path = evolve(request, query={}), item_path(request)
    if not path:
        return None
    parts, template = path.split("/"), request.operation.path.split("/")
    for end in range(len(parts), 1, -1):
        if "{" in template[end - 1]:
            above = "/".join(parts[:end])
            if read := reader(catalog, bare, above) or reader(catalog, bare, above + "/"):
                return read
            if request.method != "POST" and end == len(request.path.rstrip("/").split("/")):
                return None  # an edit of an item that cannot be read is no act on its parent
    return None


def referenced(catalog: Catalog, request: Request) -> list[Request]:
    """The GETs of things that only the arguments name, as `/invoices/5` for `invoice_id: 5`.

    It is a guess from a name, which can only add to what a card shows and compares.
    """
    given = {**request.query, **(request.body if isinstance(request.body, dict) else {})}
    found = (
        read
        for name, value in given.items()
        if type(value) in (int, str) and (named := _REFERENCE.fullmatch(name))
        for read in islice(_readers_of(catalog, request, fold(named[1]), str(value)), 1)
    )
    return list(islice(found, _MOST_REFERENCES))


def _readers_of(catalog: Catalog, request: Request, kind: str, key: str) -> Iterator[Request]:
    parts, bare = request.path.rstrip("/").split("/"), evolve(request, query={})
    spellings = kind, f"{kind}s", f"{kind}es", f"{kind[:-1]}ies"
    collections = dict.fromkeys(
        segments[-2]
        for operation in catalog.spec.operations
        if len(segments := operation.path.rstrip("/").split("/")) > 2
        and operation.method == "GET"
        and fold(segments[-2]) in spellings
    )
    for end in range(len(parts), 0, -1):
        for collection in collections:
            path = "/".join([*parts[:end], collection, quote(key, safe="")])
            if read := reader(catalog, bare, path) or reader(catalog, bare, path + "/"):
                yield read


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
