"""Reads all that a change rests on: its target, and the things around it."""

from collections.abc import Sequence

from attrs import frozen

from cognix.plugin import Json

from ..calls.comparing import digest, hidden_parts
from ..calls.request import Catalog, Request
from ..spec.document import mapping
from ..spec.grammar import is_plural
from . import declared, edits, targets
from .reading import Place, Reader, Reading

_FEW_LISTS = 12
"""With more than this under it, a thing is a whole workspace, and no one action is on all of it."""


@frozen
class Survey:
    request: Request
    own: Reading | None
    """What the change overwrites or deletes."""
    found: dict[str, Reading | None]
    """All that was to be read, by path. What the change acts on is first."""
    links: Sequence[Reading] = ()
    """The lists of what refers to a thing that is to be deleted."""

    @property
    def things(self) -> list[Reading]:
        return [it for it in self.found.values() if it]

    @property
    def on_its_path(self) -> list[Reading]:
        """The things that the call's path names, as against those that only its arguments do."""
        return [it for it in self.things if self.request.path.startswith(it.place.path.rstrip("/"))]

    @property
    def unread(self) -> list[str]:
        request, item = self.request, targets.item_path(self.request)
        if not self.found and (request.method != "POST" or item):
            return [item or request.path]
        return [path for path, thing in self.found.items() if not thing]

    @property
    def subject(self) -> Json:
        """The fields of the thing in the call's path, and then each other thing by its path."""
        shown = {path: thing.shown for path, thing in self.found.items() if thing}
        first, has_own = next(iter(shown), None), self.own or targets.item_path(self.request)
        if first is None or not has_own or not isinstance(shown[first], dict):
            return shown or None
        return {**shown.pop(first), **shown}

    @property
    def hidden(self) -> str | None:
        """A digest of what the subject does not show."""
        parts = [part for it in self.things for part in hidden_parts(it.steady, it.hide)]
        return digest(parts) if parts else None


def own_place(reader: Reader, request: Request) -> Place | None:
    """Where what a change overwrites or deletes is read. An action or a creation has none."""
    catalog = reader.catalog
    facts = declared.facts_of(catalog, request)
    if facts.read:
        read = declared.read(catalog, request, facts.read)
        return Place.of(read) if read else None
    if facts.undo == "edit" or declared.ways_back(facts):
        place, item = reader.locate(request), targets.item_reader(catalog, request)
        return place or (Place.of(item) if item else None)
    is_on_its_path = request.method == "DELETE" or edits.is_edit(catalog, request)
    return reader.locate(request) if is_on_its_path else None


async def survey(reader: Reader, request: Request, own: Reading | None) -> Survey:
    """Read what lies around `own`, which is the thing at `own_place`."""
    catalog = reader.catalog
    facts, item = declared.facts_of(catalog, request), targets.item_reader(catalog, request)
    is_known = bool(facts.makes or facts.read or facts.undo)
    if own and item and item.path.rstrip("/") == own.place.path.rstrip("/"):
        item = None
    if own and not item and not isinstance(own.whole, dict) and is_known:
        above = targets.readers_above(catalog, request)
        item = next((it for it in above if it.path != own.place.path), None)
    named = [it for it in targets.referenced(catalog, request) if it.path != request.path]
    is_placed = own or is_known or targets.adds_one(catalog, request)
    places = [] if is_placed else targets.places(catalog, request)
    lists = [] if is_known else _lists_at_stake(reader, request, own, item)
    links = linking(catalog, request, own.steady) if own else []
    others = [it for it in (item, *named) if it]
    read = await reader.peek_all([*others, *lists, *places, *filter(None, links)])

    found = {it.path: read[it.path] for it in others}
    if own:
        is_first = isinstance(own.whole, dict) and not (is_known and item)
        found = {own.place.path: own} | found if is_first else found | {own.place.path: own}
    found |= {it.path: read[it.path] for it in lists if _is_a_list(read[it.path])}
    for place in places:
        if _is_acted_on(request, place, read[place.path], has_named=bool(named)):
            found[place.path] = read[place.path]
    found |= {it.path: read[it.path] for it in links if it}
    return Survey(request, own, found, [seen for it in links if it and (seen := read[it.path])])


def linking(catalog: Catalog, deletion: Request, thing: Json) -> list[Request | None]:
    """The reads of what refers to a thing, by its DELETE's line. None for one that is closed."""
    ways = declared.facts_of(catalog, deletion).linked_by
    return [declared.read(catalog, deletion, it, thing=thing) for it in ways]


def _lists_at_stake(
    reader: Reader, request: Request, own: Reading | None, item: Request | None
) -> list[Request]:
    """What is listed under a thing that is deleted or acted on, as a cart's items are."""
    if request.method == "DELETE":
        return reader.lists_under(request)[0] if own else []
    if not item or request.method != "POST" or own or targets.adds_one(reader.catalog, request):
        return []
    reads = [it for it in reader.lists_under(item)[0] if it.path != request.path]
    return reads if len(reads) <= _FEW_LISTS else []


def _is_a_list(thing: Reading | None) -> bool:
    value = thing.steady if thing else None
    return any(isinstance(it, list) for it in (value, *mapping(value).values()))


def _is_acted_on(
    request: Request, place: Request, thing: Reading | None, *, has_named: bool
) -> bool:
    """A list is not, if the call only adds to it or says which of its items it means."""
    if place.path.rstrip("/") != request.path.rstrip("/"):
        return not (has_named and _is_a_list(thing))
    is_many = isinstance(thing and thing.steady, list) or is_plural(place.path.rstrip("/"))
    return request.method != "POST" or not (is_many and _is_a_list(thing))
