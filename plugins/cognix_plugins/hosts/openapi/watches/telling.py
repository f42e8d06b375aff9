"""What a notice says of an item: its title, and the way to its page. No I/O."""

import contextlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import quote, urlsplit

from cognix.plugin import REDACTED, Json, JsonObject, Report, Screen, redact, split_words

from ..calls.request import Catalog, Request
from ..changes import wording
from ..classes.rules import fold
from ..spec.document import mapping
from . import filters, names, references
from .calling import operation_at
from .listing import Listing

_TEXTS = ("message", "text", "description", "body", "content")
_ADDRESSES = ("url", "link", "href")
_IDS = ("id", "uuid", "uid", "number", "key", "sha", "slug", "path")
_TIMES = ("createdat", "created", "creationtime", "timestamp", "date", "time", "lastmodified")
_SEARCH = re.compile(r"/(?:filter|search|query|list|paginate)$")
_BOOKKEEPING = re.compile(r"u?u?id|pk|at|created|modified|updated|timestamp|version|rev|etag")
_UNREADABLE = re.compile(r"/|[0-9a-fA-F-]{16}|^\d{4}-\d\d-\d\dT")
_LONGEST_TITLE, _FACTS, _DEPTH = 200, 3, 2


def in_order(items: Sequence[Json]) -> list[Json]:
    """Oldest first, by their times or else their numbers. With neither, the first is the newest."""

    def age(item: Json) -> tuple[float, int]:
        number, made = mapping(item).get("id"), 0.0
        with contextlib.suppress(ValueError, OverflowError):
            at = datetime.fromisoformat(wording.first_text(item, _TIMES))
            made = at.replace(tzinfo=at.tzinfo or UTC).timestamp()
        return made, number if type(number) is int else 0

    return sorted(items, key=age, reverse=True)[::-1]


def reports(listing: Listing, fields: JsonObject, items: Sequence[Json]) -> list[Report]:
    name = names.items_name(fields) if items else ""
    return [_report(listing, fields, name, item) for item in items]


def _report(listing: Listing, fields: JsonObject, name: str, raw: Json) -> Report:
    catalog, listed, item = listing.api.catalog, listing.first, redact(raw)
    title, page = wording.title_and_page(catalog, _own_read(catalog, listed, item), item, item)
    plain = {fold(key): str(it) for key, it in mapping(item).items() if type(it) in (int, str)}
    ids = tuple(plain[it] for it in _IDS if plain.get(it, REDACTED) != REDACTED)
    title = _field(item, fields.get("title_field")) or title or _any_text(item)
    title = " ".join((title or _untitled(names.noun(fields["path"]), item, ids)).split())
    title = title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"
    screen = listing.api.screen("/".join([listed.path, *(quote(it, safe="") for it in ids[:1])]))
    return Report(
        subject=listing.key_of(raw),
        state="",
        text=f"{name}: “{title}”",
        detail=_field(item, fields.get("detail_field")),
        link=screen or _link(catalog, page or _address(catalog, item)),
        about=ids,
        refers_to=references.of(item),
    )


def _field(item: Json, name: str | None) -> str:
    found = filters.reach(item, name.split(".")) if name else ()
    return ", ".join(str(it) for it in found if type(it) in (str, int, float))


def _any_text(item: Json) -> str:
    """Of an item with no title, such as a comment, a commit or a bare name."""
    if not isinstance(item, dict):
        return str(item)
    inner = (mapping(item.get(it)) for it in ("subject", "commit", "attributes", "fields"))
    texts = (wording.name_in(it) or wording.first_text(it, _TEXTS) for it in (item, *inner))
    return next(filter(None, texts), "") or _title_within(item, _DEPTH)


def _title_within(value: Json, depth: int) -> str:
    """An event has the title of what it is about. A `name` there is as often its author's."""
    inner = (_title_within(it, depth - 1) for it in mapping(value).values() if depth)
    return wording.first_text(value, ("title",)) or next(filter(None, inner), "")


def _untitled(noun: str, item: Json, ids: Sequence[str]) -> str:
    """Such as "order 4: customer Ana, total 12". An id that nobody could read is a last resort."""
    facts = [
        f"{' '.join(words)} {value}"
        for name, value in mapping(item).items()
        if (words := split_words(name)) and not _BOOKKEEPING.fullmatch(words[-1])
        if type(value) in (str, int, float) and value not in ("", REDACTED)
        if str(value) not in ids and not _UNREADABLE.search(str(value))
    ]
    shown = [it for it in ids[:1] if not (facts and _UNREADABLE.search(it))]
    return ": ".join(filter(None, [" ".join([noun, *shown]), ", ".join(facts[:_FACTS])]))


def _own_read(catalog: Catalog, listed: Request, item: Json) -> Request | None:
    """The GET of one item, whose line in a profile says how it is titled and linked."""
    path, fields = _SEARCH.sub("", listed.path.rstrip("/")), mapping(item)
    is_folder = listed.operation.path.endswith("}") and listed.method == "GET"
    path = path.rpartition("/")[0] if is_folder else path
    operation = operation_at(catalog, "GET", f"{path}/1")
    if not (operation and operation.path.endswith("}") and operation in catalog.classes.rules):
        return None
    slot = operation.path.rpartition("{")[2][:-1]
    value = fields.get(slot, fields.get("number" if slot == "index" else "id"))
    if type(value) not in (int, str):
        return None
    return catalog.offer("GET", f"{path}/{quote(str(value), safe='')}")


def _address(catalog: Catalog, item: Json) -> str:
    """A plain `url`, unless it only leads back to the API."""
    url = wording.first_text(item, _ADDRESSES)
    path = url.removeprefix(catalog.url).partition("?")[0]
    return "" if path.startswith("/") and operation_at(catalog, "GET", path) else url


def _link(catalog: Catalog, page: str) -> Screen | None:
    """A host with no site of its own, as an MCP server, can lead anywhere: the link says where."""
    if REDACTED in page:
        return None
    if catalog.url:
        url = wording.own_page(catalog, page)
        return Screen("item", "Open it", url) if url else None
    with contextlib.suppress(ValueError):
        if re.fullmatch(r"https?://[A-Za-z0-9.:-]+(?:[/?#][^\s\\]*)?", page):
            return Screen("item", f"Open on {urlsplit(page).hostname}", page)
    return None
