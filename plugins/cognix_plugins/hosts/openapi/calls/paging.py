"""Walks a paged list to its end, or says why it cannot: never a part in silence. No I/O."""

import json
import re

from cognix.plugin import Json, JsonObject, ToolError

from ..classes.rules import fold
from ..spec import schema
from . import envelopes
from .envelopes import Envelope, Place
from .request import Request
from .transport import MAX_REPLY, Reply

MAX_PAGES = 1000
MAX_BYTES = 64 * 2**20

_OFFSET = re.compile(r"offset|skip|start|startindex|startat")
_PAGE = re.compile(r"page|pagenumber|pagenum|pageno|pageindex")
_SIZE = re.compile(r"limit|perpage|pagesize|pagelen|size|count|top|take|max(?:results|items)?|rows")
_CURSOR = re.compile(
    r"(?:next|page|start)?cursor|(?:next|page|nextpage|continuation|pagination)token|continue"
    r"|continuation|(?:starting|start)?after(?:id)?|marker|next|bookmark"
)
_FROM_ZERO = re.compile(r"\b(?:0|zero)[ -](?:based|indexed)|\b(?:from|at) (?:0|zero)\b", re.I)
_USUAL_SIZE = 100


class Partial(ToolError):
    """There is more to the list than could be read."""


class Pager:
    """Send `call`, give its reply to `take`, and go on until `call` is None."""

    def __init__(self, request: Request, *, resize: bool = False) -> None:
        """With `resize`, pages are of the usual size even if the request asks for smaller ones."""
        self._request, operation = request, request.operation
        in_body = schema.fields(operation.body.schema) if operation.body else {}
        self._declared = in_body | {
            name: it.schema | {"description": it.description}
            for name, it in operation.query.items()
        }
        named = map(self._named, (_OFFSET, _PAGE, _SIZE, _CURSOR))
        self._offset, self._page, self._size, self._cursor = named
        given = {**(request.body if isinstance(request.body, dict) else {}), **request.query}
        self._given = {k: v for k, v in given.items() if k not in (self._offset, self._page)}
        self._values: JsonObject | None = dict(self._given)
        if self._size:
            usual = min(_USUAL_SIZE, self._bound(self._size, "maximum") or _USUAL_SIZE)
            asked = str(given.get(self._size))
            if self._size not in given or (resize and asked.isdecimal() and int(asked) < usual):
                self._values[self._size] = usual
        self.items: list[Json] = []
        self.pages = 0
        self._bytes = self._counted = self._longest = 0
        self._total: int | None = None
        self.place: Place | None = None
        """Where a reply has its items. Unless it is set, the first page decides."""
        self._previous: list[Json] = []
        self._known: set[str] = set()
        self._asked: set[str] = set()
        self._is_told = False
        """Whether the app has named a next page, so that its silence means the end."""

    @property
    def has_parameters(self) -> bool:
        """Whether the spec has any way to ask for a page."""
        return bool(self._offset or self._page or self._size or self._cursor)

    @property
    def call(self) -> JsonObject | None:
        """The arguments of the next page."""
        if (values := self._values) is None:
            return None
        request = self._request
        query = {name: it for name, it in values.items() if name in request.operation.query}
        rest = {name: it for name, it in values.items() if name not in query}
        body = rest if rest or isinstance(request.body, dict) else request.body
        given = {"query": query, "body": body, "headers": request.headers}
        return {"method": request.method, "path": request.path, **given}

    def take(self, reply: Reply, shown: Json) -> None:
        """`shown` is the reply's value with its hidden fields hidden."""
        assert self._values is not None
        self.pages, self._bytes = self.pages + 1, self._bytes + len(reply.data)
        page = self._items_of(reply, shown)
        envelope, is_repeat = (
            Envelope(reply, self.place or ()),
            bool(page and page == self._previous),
        )
        if not is_repeat:
            self._add(page)
        if (total := envelope.total) is not None and (self._total or total > len(page)):
            self._total = total  # a "total" that is no more than one page may count only that
        self._asked.add(json.dumps(self._values, sort_keys=True))
        self._values = self._next(self._values, reply, envelope, page, is_repeat=is_repeat)
        self._previous, self._longest = page, max(self._longest, len(page))
        if self._values is None and len(self.items) < (self._total or 0):
            raise self._partial(f"the app counts {self._total:,}, or the list changed meanwhile")
        if self._values is not None:
            if json.dumps(self._values, sort_keys=True) in self._asked:
                raise self._partial("the app's next page is one that it has given")
            if self.pages >= MAX_PAGES or self._bytes > MAX_BYTES:
                raise self._partial(f"the limit is {MAX_PAGES:,} pages or 64 MiB. Filter the list")

    def _items_of(self, reply: Reply, shown: Json) -> list[Json]:
        if not reply.complete:
            raise self._partial(f"a page is over {MAX_REPLY >> 20} MiB. Ask for smaller ones")
        if self.place is None:
            self.place = envelopes.list_place(shown)
        found = shown if self.place is None else envelopes.at(shown, self.place)
        if isinstance(shown, str) or not (isinstance(found, list) or found in (None, {})):
            raise ToolError(f"{self._request} gives no list. Read it with api().")
        return found or []

    def _add(self, page: list[Json]) -> None:
        """A list that grows while it is read gives some items twice."""
        keys = [json.dumps(it) if isinstance(it, dict) and "id" in it else "" for it in page]
        self.items += [it for it, key in zip(page, keys, strict=True) if key not in self._known]
        self._known.update(filter(None, keys))
        self._counted += len(page)

    def _next(
        self,
        values: JsonObject,
        reply: Reply,
        envelope: Envelope,
        page: list[Json],
        *,
        is_repeat: bool,
    ) -> JsonObject | None:
        link = envelopes.next_query(self._request, reply)
        says_more = link is not None or bool(envelope.following or envelope.has_more)
        if envelope.has_more is False or (
            self._total and len(self.items) >= self._total and not says_more
        ):
            return None
        if named := link or self._named_next(envelope, page):
            self._is_told = True
            filters = self._given.keys() - {
                self._cursor,
                self._size,
            }  # which stay as they were typed
            return values | {name: it for name, it in named.items() if name not in filters}
        if (self._is_told or not page or self._is_all(values, reply, page)) and not says_more:
            return None
        if is_repeat:
            return self._after_a_repeat(values, page)
        if self._offset and not self._page:
            return values | {self._offset: self._first(self._offset) + self._counted}
        if self._page and self._page in values:
            return values | {self._page: int(values[self._page]) + 1}
        if self._page:  # an app that caps the size may still count pages in the size asked for
            size = {self._size: len(page)} if self._size and page else {}
            return values | size | {self._page: self._first(self._page) + 1}
        is_full = self._size and not self._cursor and len(page) >= int(values[self._size])
        if says_more or is_full:
            raise self._partial("the spec has no parameter for the next page. Ask for a larger one")
        return None

    def _is_all(self, values: JsonObject, reply: Reply, page: list[Json]) -> bool:
        """Whether a header counts just the first page's items. Some apps count only the page
        there, so a length that could be a page's limit settles nothing."""
        length, asked = len(page), str(values.get(self._size or ""))
        may_be_full = length % 5 == 0 or length % 8 == 0 or asked == str(length)
        return self.pages == 1 and not may_be_full and envelopes.total_header(reply) == length

    def _named_next(self, envelope: Envelope, page: list[Json]) -> JsonObject | None:
        named = envelope.following
        if isinstance(named, str) and "?" in named:
            return envelopes.query_of(named, self._request)
        if not self._cursor:
            return None
        if (
            not (named := named or (envelope.cursor if page else None))
            and envelope.has_more
            and page
        ):
            named = envelopes.at(page[-1], ("id",))
        return {self._cursor: named} if named else None

    def _after_a_repeat(self, values: JsonObject, page: list[Json]) -> JsonObject | None:
        if self._page and self.pages == 2 and values[self._page] == 1:  # so it counts from 1
            return values | {self._page: 2}
        if len(page) < self._longest:  # past the end, some apps give their last page again
            return None
        raise self._partial("the app gave the same page again. If that is all of it, use api()")

    def _named(self, pattern: re.Pattern[str]) -> str | None:
        for name, shape in self._declared.items():
            is_a_date = fold(name) in ("start", "startat") and "string" in schema.types(shape)
            if pattern.fullmatch(fold(name)) and not is_a_date:
                return name
        return None

    def _bound(self, name: str, keyword: str) -> int | None:
        parts = schema.parts(self._declared[name])
        return next((int(it[keyword]) for it in parts if keyword in it), None)

    def _first(self, name: str) -> int:
        """What the app counts pages or items from. Where it does not say, 0 passes over nothing."""
        if _FROM_ZERO.search(self._declared[name].get("description", "")):
            return 0
        said = (self._bound(name, keyword) for keyword in ("default", "minimum"))
        return next((it for it in said if it in (0, 1)), 0)

    def _partial(self, why: str) -> Partial:
        return Partial(
            f"{self._request} cannot be read whole: after {len(self.items):,} items, {why}."
        )
