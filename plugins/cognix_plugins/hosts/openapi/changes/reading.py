"""Reads the things that a change touches, and only ever through class 0 calls."""

import contextlib
import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Protocol
from urllib.parse import unquote

import trio
from attrs import evolve, field, frozen

from cognix.plugin import (
    REDACTED,
    HostConfig,
    Json,
    JsonObject,
    OutcomeUnknown,
    ToolError,
    off_the_loop,
)

from ..calls import answers
from ..calls.comparing import digest, hiding, steady, without
from ..calls.envelopes import next_query
from ..calls.request import Catalog, Request
from ..calls.transport import Reply
from ..classes.rules import Rule
from ..classes.templates import LATER
from ..spec.document import mapping
from . import declared, targets, wrapping
from .inverse import id_fields

_AT_ONCE = 6
_ALL_SECONDS = 10.0
_MOST_PAGES = 5
_REMEMBERED = 2048


class Sender(Protocol):
    @property
    def url(self) -> str:
        """Tells this app from any other."""

    @property
    def config(self) -> HostConfig: ...

    async def send(self, request: Request, *, missing_ok: bool = False) -> Reply: ...


@frozen
class Place:
    """Where a thing is read."""

    path: str
    read: Request
    keys: Sequence[str] = ()
    """If `read` gives a list that holds the thing: the fields, one of which ends its path."""
    members: Mapping[str, Request] = field(factory=dict)
    """If it is several things of one kind: the read of each, by its id. `read` is one of them."""

    @classmethod
    def of(cls, read: Request) -> "Place":
        return cls(read.path, read)


@frozen
class Reading:
    """What a read gave. Each value is None if there is no such thing."""

    place: Place
    whole: Json
    steady: Json
    """Less what moves at every read, and what the classes file names as volatile."""
    hide: Sequence[str]
    size: int

    @property
    def shown(self) -> Json:
        return hiding(self.steady, self.hide)

    def bare(self, change: Request) -> "Reading":
        """Less any envelope around what the change writes to."""
        whole = wrapping.target(change, self.whole)
        shown = wrapping.target(change, hiding(self.whole, self.hide))
        if whole is self.whole or shown != hiding(whole, self.hide):  # the envelope is hidden
            return self
        return evolve(self, whole=whole, steady=wrapping.bare(change.operation, self.steady))


class Reader:
    """A host that reads its things in another way overrides the first four methods."""

    def __init__(self, catalog: Catalog, client: Sender) -> None:
        self.catalog, self.client = catalog, client
        self._last: dict[str, str] = {}

    def locate(self, request: Request, path: str | None = None) -> Place | None:
        """Where a change's target is read, or the same thing at `path`: alone, or in its list."""
        if edits := targets.members(self.catalog, request):
            reads = {
                key: read for key, it in edits.items() if (read := targets.reader(self.catalog, it))
            }
            is_whole = len(reads) == len(edits)
            return (
                Place(request.path, next(iter(reads.values())), members=reads) if is_whole else None
            )
        if read := targets.reader(self.catalog, request, path):
            return Place.of(read)
        path = path or request.path
        if self.catalog.operation("GET", path):  # the owner closed that read
            return None
        listing = targets.list_reader(self.catalog, request, path)
        return Place(path, listing, id_fields(request.operation)) if listing else None

    def locate_made(self, request: Request, reply: Json = LATER) -> Place | None:
        """Where the thing that a line's `makes` names is read."""
        read = declared.made(self.catalog, request, reply)
        return Place.of(read) if read else None

    def lists_under(self, item: Request) -> tuple[list[Request], list[str]]:
        return targets.lists_under(self.catalog, item)

    async def value(self, place: Place) -> Json:
        """The thing as it is now: None if there is none, and `{}` if it has no content."""
        if place.keys:
            return await self._listed(place)
        if place.members:
            found = {key: await self.value(Place.of(it)) for key, it in place.members.items()}
            if gone := [key for key, it in found.items() if it is None]:
                raise ToolError(f"There is nothing at {place.members[gone[0]].path}.")
            return found
        reply = await self._get(place.read)
        if not reply.ok:
            return None
        if reply.is_binary:  # it can be compared, and as a hidden value it is never written back
            return f"{REDACTED} {reply.value()} {hashlib.sha256(reply.data).hexdigest()[:16]}"
        return {} if (value := reply.value()) is None else value

    async def _get(self, read: Request) -> Reply:
        try:
            reply = await self.client.send(read, missing_ok=True)
        except OutcomeUnknown as error:  # of a read by POST, which changed nothing
            raise ToolError(str(error)) from None
        if not reply.complete:
            raise ToolError(f"{read.path} is too large to compare, so it was left alone.")
        if reply.ok and answers.is_stray_page(read.operation, reply):
            raise ToolError(f"The app answered {read} with a web page. Is the token still valid?")
        return reply

    async def _listed(self, place: Place) -> JsonObject:
        """A list may leave things out, so a thing that is not in it is unread, and not gone."""
        read, key = place.read, unquote(place.path.rstrip("/").rpartition("/")[2])
        for _ in range(_MOST_PAGES):
            reply = await self._get(read)
            items = [it for it in items_of(reply.value()) if reply.ok and isinstance(it, dict)]
            name = next((name for name in place.keys if any(name in it for it in items)), "")
            found = [it for it in items if str(it.get(name)).rpartition("/")[2] == key]
            if len(found) == 1:
                return found[0]
            if found or not (query := next_query(read, reply)):
                break
            read = evolve(read, query=query)
        raise ToolError(f"{place.path} was not found in {place.read.path}.")

    async def thing(self, place: Place) -> Reading:
        """One read is enough if it gives what the last one did: nothing there moves by itself."""
        rule, whole = self.rule(place.read), await self.value(place)
        calm, size = whole, len(json.dumps(whole))
        key = digest([place.path, place.read.query, place.read.body, list(place.members)])
        seen = await off_the_loop(size, digest, whole)
        first = whole
        if whole is not None and self._last.pop(key, None) != seen:
            whole, calm = await steady(lambda: self.value(place), whole)
        if whole == first:
            self._last[key] = seen
        if len(self._last) > _REMEMBERED:
            del self._last[next(iter(self._last))]
        calm = await off_the_loop(size, without, calm, rule.volatile)
        return Reading(place, whole, calm, rule.hide, size)

    async def peek(self, place: Place | None) -> Reading | None:
        """None if it cannot be read, which must not make a change fail or look as if it had."""
        with contextlib.suppress(ToolError):
            return await self.thing(place) if place else None
        return None

    async def peek_all(self, reads: Sequence[Request]) -> dict[str, Reading | None]:
        """Each of them by its path, or None for one that is not read in good time."""
        found: dict[str, Reading | None] = dict.fromkeys(read.path for read in reads)
        limit = trio.CapacityLimiter(_AT_ONCE)

        async def peek(read: Request) -> None:
            async with limit:
                found[read.path] = await self.peek(Place.of(read))

        with trio.move_on_after(_ALL_SECONDS):
            async with trio.open_nursery() as tasks:
                for read in {it.path: it for it in reads}.values():
                    tasks.start_soon(peek, read)
        return found

    def rule(self, request: Request) -> Rule:
        return self.catalog.classes.rules[request.operation]

    def hidden_fields(self, request: Request) -> list[str]:
        """A change often answers with its target, so what is hidden in a read of that counts."""
        rules = self.catalog.classes.rules
        paths = [request.path]
        if request.method != "GET":
            paths += [f"{request.path.rstrip('/')}/1", request.path.rstrip("/").rpartition("/")[0]]
        reads = [self.catalog.operation("GET", path) for path in paths]
        return [
            name
            for it in (request.operation, *reads)
            if it and it in rules
            for name in rules[it].hide
        ]


def items_of(listing: Json) -> list[Json]:
    """The items of a list, or of the lists in an object around it."""
    lists = [it for it in (listing, *mapping(listing).values()) if isinstance(it, list)]
    return [item for it in lists for item in it]
