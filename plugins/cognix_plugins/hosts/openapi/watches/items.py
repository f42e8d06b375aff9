"""The `items` watch: which items of a list are news, by what the watch noted of it before."""

import json
import time
from collections.abc import Sequence

from attrs import define, field

from cognix.plugin import Json, JsonObject, Notebook, Report, ToolError

from ..api import Api
from . import filters, names, shapes, telling
from .listing import TOO_LONG, Listing, Page
from .pacing import gently

_LIST = "list"
"""The key of the note on the list as a whole. Every other is an item's, and says if it matched."""
_FIRST_SECONDS, _POLL_SECONDS = 20.0, 50.0
_TRUST_SECONDS = 3600
"""After this a list is read anew, whatever the app says: a page can be unchanged, and have a new
one after it."""
_FIRST_ITEMS, _KNOWN_ITEMS = 100, 20
"""With `newest_first`: how many are noted at first, and how many known ones end a later poll."""


@define
class _Look:
    """What one watch makes of the pages that it has read."""

    pages: int = 0
    keys: list[str] = field(factory=list)
    known: dict[str, str] = field(factory=dict)
    is_whole: bool = False


async def track(api: Api, fields: JsonObject, notebook: Notebook) -> list[Report]:
    if _LIST not in notebook.shared:
        seconds = _FIRST_SECONDS if notebook.is_new else _POLL_SECONDS
        notebook.shared[_LIST] = Listing(api, fields, seconds)
    listing: Listing = notebook.shared[_LIST]
    noted = json.loads(notebook.read([_LIST]).get(_LIST, "{}"))
    is_trusted = noted.get("marks") and 0 <= time.time() - noted["at"] < _TRUST_SECONDS
    if is_trusted and await listing.is_unchanged(noted["marks"]):
        return []
    if fields.get("newest_first"):
        look = await _front(listing, notebook, is_first=not noted)
    else:
        look = await _whole(listing)
    pages = listing.pages[: look.pages]
    items = [it for page in pages for it in page.items]
    size = sum(page.size for page in pages)
    if notebook.is_new:
        await gently(size, _check_fields, listing, fields, items)
    note: JsonObject = {
        "versions": [page.version for page in pages],
        "is_part": noted.get("is_part", not look.is_whole),
    }
    if not items and noted.get("is_unchecked", not noted):
        note["is_unchecked"] = True
    if all(page.mark for page in pages):
        note |= {"marks": [page.mark for page in pages], "at": time.time()}
    if note != noted:
        notebook.write({_LIST: json.dumps(note)})
    unchanged = set(noted.get("versions", ()))
    entered = await _entered(listing, pages, unchanged, fields.get("where", ""), notebook)
    if not noted:
        latest = telling.in_order([items[it] for it in entered])[-1:] if notebook.is_new else []
        return telling.reports(listing, fields, latest)
    if note["is_part"] and look.known:  # what follows all that it knows is older, and has moved up
        last = max(place for place, key in enumerate(look.keys) if key in look.known)
        entered = [it for it in entered if it <= last]
    news = telling.in_order([items[it] for it in entered])
    found = await gently(4000 * len(news), telling.reports, listing, fields, news)
    if listing.gap and look.keys and not look.known:
        found.append(_warning(fields, "more came than the app lists, so some may be untold."))
    if noted.get("is_unchecked"):  # an empty list had nothing to check the fields against
        try:
            await gently(size, _check_fields, listing, fields, items)
        except ToolError as doubt:
            found.append(_warning(fields, "it may name a field wrongly.", str(doubt)))
    return found


def _warning(fields: JsonObject, text: str, detail: str = "") -> Report:
    text = f"{names.items_name(fields)}: {text}"
    return Report(subject="warning", state="", text=text, detail=detail, tone="problem")


async def _whole(listing: Listing) -> _Look:
    look = _Look(is_whole=True)
    while page := await listing.page(look.pages):
        look.pages += 1
        look.keys += page.keys
    if listing.gap:
        raise ToolError(f"{listing.gap} {TOO_LONG}")
    return look


async def _front(listing: Listing, notebook: Notebook, *, is_first: bool) -> _Look:
    look = _Look()
    while len(look.keys) < _FIRST_ITEMS if is_first else len(look.known) < _KNOWN_ITEMS:
        if not (page := await listing.page(look.pages)):
            look.is_whole = not listing.gap
            break
        look.pages += 1
        look.keys += page.keys
        look.known |= notebook.read(page.keys)
    return look


async def _entered(
    listing: Listing, pages: Sequence[Page], unchanged: set[str], where: str, notebook: Notebook
) -> list[int]:
    """The places of the items that match, and did not when they were last seen."""
    entered, start = list[int](), 0
    for page in pages:
        if page.version not in unchanged:
            matches = await listing.matches(page, where)
            entered += [start + it for it in await gently(0, _note, page, matches, notebook)]
        start += len(page.keys)
    return entered


def _note(page: Page, matches: Sequence[bool], notebook: Notebook) -> list[int]:
    """An item that is missing keeps its note, so it is no news when it returns."""
    before, entered = notebook.read(page.keys), []
    for place, (key, is_in) in enumerate(zip(page.keys, matches, strict=True)):
        if before.get(key) != (state := "in" if is_in else "out"):
            before[key] = state
            notebook.write({key: state})
            entered += [place] if is_in else []
    return entered


def _check_fields(listing: Listing, fields: JsonObject, items: Sequence[Json]) -> None:
    tested = [".".join(it.steps) for it in filters.parse(fields.get("where", ""))]
    for name in filter(None, [*tested, fields.get("title_field"), fields.get("detail_field")]):
        shapes.check_field(name, items, listing.first.operation, listing.place)
