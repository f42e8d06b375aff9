"""What a reply says of the list in it: where its items are, and whether more follow. No I/O."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl, urlsplit

from cognix.plugin import Json, JsonObject

from ..classes.rules import fold
from .request import Request
from .transport import Reply

Place = tuple[str, ...]

_NEXT_LINK = re.compile(r"<([^<>]*)>[^,<]*\brel=\"?next\b")
_ITEMS = re.compile(r"items|data|results?|records|values?|entries|content|hits|edges|nodes|rows")
_TOTAL = re.compile(r"x?total(?:count|items|records|entries|results|size|elements|hits)?|count")
_MORE = re.compile(r"x?(?:has)?more(?:results|items|pages)?|hasnext(?:page)?|(?:is)?truncated")
_NEXT = re.compile(r"x?(?:odata)?next(?:page)?(?:cursor|token|url|link|uri|marker|key|offset)?")
_CURSOR = re.compile(r"(?:end)?cursor|continue|continuation(?:token)?|(?:page)token|after|bookmark")
_DEPTH = 3


def list_place(value: Json) -> Place | None:
    """The way through an envelope to its items: a list with a usual name, else the longest."""

    def lists(part: Json, place: Place) -> Iterator[tuple[bool, bool, int, Place]]:
        if isinstance(part, list):
            yield bool(part), is_usual(place), len(part), place
        elif isinstance(part, dict) and len(place) < _DEPTH:
            for name, inner in part.items():
                yield from lists(inner, (*place, name))

    return best[-1] if (best := max(lists(value, ()), default=None)) else None


def is_usual(place: Place) -> bool:
    return bool(place and _ITEMS.fullmatch(fold(place[-1])))


def at(value: Json, place: Place) -> Json:
    for name in place:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def next_query(request: Request, reply: Reply) -> JsonObject | None:
    """The query of the next page, if the `Link` header names one."""
    link = _NEXT_LINK.search(reply.headers.get("link", ""))
    return query_of(link[1], request) if link else None


def total_header(reply: Reply) -> int | None:
    said = (it for name, it in reply.headers.items() if _TOTAL.fullmatch(fold(name)))
    return _largest(said)


def _largest(values: Iterable[Json]) -> int | None:
    return max((int(it) for it in values if re.fullmatch("[0-9]{1,18}", str(it))), default=None)


def query_of(address: str, request: Request) -> JsonObject:
    """Only its declared parameters count. The address itself is never called."""
    pairs = parse_qsl(urlsplit(address[:4000]).query)
    return {name: text for name, text in pairs if name in request.operation.query}


class Envelope:
    """The plain fields around a page's items, and the reply's headers."""

    def __init__(self, reply: Reply, place: Place) -> None:
        self._fields = [*_plain(reply.value(), place, ()), *reply.headers.items()]

    @property
    def total(self) -> int | None:
        return _largest(self._named(_TOTAL))

    @property
    def has_more(self) -> bool | None:
        flags = (str(it).lower() for it in self._named(_MORE))
        return next((it == "true" for it in flags if it in ("true", "false")), None)

    @property
    def following(self) -> str | int | None:
        """What it calls the next page: an address, a cursor or a number."""
        return next(filter(_is_a_name, self._named(_NEXT)), None)

    @property
    def cursor(self) -> str | int | None:
        """A cursor that may as well be this page's own."""
        return next(filter(_is_a_name, self._named(_CURSOR)), None)

    def _named(self, pattern: re.Pattern[str]) -> list[Json]:
        return [it for name, it in self._fields if pattern.fullmatch(fold(name))]


def _is_a_name(value: Json) -> bool:
    return type(value) in (str, int) and bool(value)


def _plain(value: Json, items: Place, place: Place) -> Iterator[tuple[str, Json]]:
    """Less those of another list's envelope. A link's `href` goes by the name of the link."""
    if not isinstance(value, dict) or len(place) > _DEPTH:
        return
    if place != items[: len(place)] and any(isinstance(it, list) for it in value.values()):
        return
    for name, inner in value.items():
        if isinstance(inner, dict):
            yield from _plain(inner, items, (*place, name))
        elif not isinstance(inner, list):
            yield place[-1] if place and name in ("href", "url") else name, inner
