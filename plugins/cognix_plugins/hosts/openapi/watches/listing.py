"""One reading of a list, page by page, which all the watches of that list share."""

import email.utils
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeVar

import trio
from attrs import evolve, frozen

from cognix.plugin import Json, JsonObject, ToolError, off_the_loop, redact

from ..api import Api
from ..calls.comparing import digest
from ..calls.envelopes import Envelope
from ..calls.paging import Pager, Partial
from ..calls.request import Request
from ..calls.transport import Reply
from . import calling, filters, names, shapes
from .pacing import gently

T = TypeVar("T")

MAX_ITEMS = 20_000
TOO_LONG = "Narrow it with a query or, if what is new comes first, set `newest_first`."
_PATIENCE = 10.0
"""Between two pages, for an app that takes only a few requests a second."""


@frozen
class Page:
    keys: Sequence[str]
    items: Sequence[Json]
    size: int
    version: str
    mark: JsonObject | None
    """How to ask whether it has changed, if the app lets one."""


class Listing:
    """A page is read when a watch first wants it. A failure holds for every watch after it."""

    def __init__(self, api: Api, fields: JsonObject, seconds: float) -> None:
        self.api, self._fields, self._noun = api, fields, names.noun(fields["path"])
        self.first = calling.request_of(api, fields)
        self.pages: list[Page] = []
        self.gap: Partial | None = None
        """Why it ends before the list does."""
        self._pager, self._seconds = Pager(self.first, resize=True), seconds
        self._failure: ToolError | None = None
        self._replies: dict[str, Reply] = {}
        self._unchanged: dict[str, bool] = {}
        self._redacted: dict[str, Sequence[Json]] = {}
        self._matches: dict[tuple[str, str], Sequence[bool]] = {}

    @property
    def place(self) -> tuple[str, ...]:
        return self._pager.place or ()

    def key_of(self, item: Json) -> str:
        return shapes.keys_of([item], self._noun, self._fields.get("id_field"))[0]

    async def page(self, number: int) -> Page | None:
        """None past the end."""
        while number >= len(self.pages) and not self.gap and (call := self._pager.call):
            self.pages.append(await self._in_time(self._read, call))
        return self.pages[number] if number < len(self.pages) else None

    async def matches(self, page: Page, where: str) -> Sequence[bool]:
        """Of each item as a brain would see it, so that a filter cannot probe a secret."""
        if not where.strip():
            return [True] * len(page.items)
        if page.version not in self._redacted:
            self._redacted[page.version] = await gently(page.size, redact, page.items)
        if (key := (page.version, where)) not in self._matches:
            items = self._redacted[page.version]
            self._matches[key] = await gently(0, filters.matches, where, items)
        return self._matches[key]

    async def is_unchanged(self, marks: Sequence[JsonObject]) -> bool:
        """Whether the app says so of each of these pages."""
        if self.pages:
            return False
        if (key := json.dumps(marks)) not in self._unchanged:
            self._unchanged[key] = await self._in_time(self._ask, marks)
        return self._unchanged[key]

    async def _in_time(self, work: Callable[[Json], Awaitable[T]], argument: Json) -> T:
        if not self._failure:
            started = trio.current_time()
            self._failure = ToolError(f"The list takes too long to read. {TOO_LONG}")
            with trio.move_on_after(max(self._seconds, 0)):
                try:
                    done = await work(argument)
                except ToolError as error:
                    self._failure = ToolError(str(error))
                else:
                    self._failure = None
                    self._seconds -= trio.current_time() - started
                    return done
        raise ToolError(str(self._failure))

    async def _ask(self, marks: Sequence[JsonObject]) -> bool:
        for number, mark in enumerate(marks):
            request = evolve(calling.prepare(self.api, mark["call"]), unless=mark["unless"])
            reply = await calling.send(self.api, request, patience=_PATIENCE if number else 0)
            if reply.status != 304:
                self._replies[str(request)] = reply
                return False
            if Envelope(reply, ()).total not in (None, mark["total"]):
                return False
        return True

    async def _read(self, call: JsonObject) -> Page:
        request, patience = calling.prepare(self.api, call), _PATIENCE if self.pages else 0
        reply = self._replies.pop(str(request), None)
        reply = reply or await calling.send(self.api, request, patience=patience)
        body = await self.api.body(request, reply)
        if inner := shapes.json_inside(body):
            reply = Reply(reply.status, reply.headers, inner, reply.complete)
            await off_the_loop(len(inner), reply.value)  # which it keeps
            body = await self.api.body(request, reply)
        return await gently(len(reply.data), self._take, call, request, reply, body)

    def _take(self, call: JsonObject, request: Request, reply: Reply, body: Json) -> Page:
        pager, had = self._pager, len(self._pager.items)
        if pager.place is None and reply.complete:
            pager.place = shapes.place_of(body, self._noun, self._fields.get("list_field"))
        try:
            pager.take(reply, body)
        except Partial as gap:
            if not reply.complete:
                raise
            self.gap = gap
        if len(pager.items) > MAX_ITEMS:
            raise ToolError(
                f"The list has over {MAX_ITEMS:,} items, which is the limit. {TOO_LONG}"
            )
        items = [shapes.bare(it) for it in pager.items[had:]]
        keys = shapes.keys_of(items, self._noun, self._fields.get("id_field"))
        unless = _conditions(reply.headers) if request.method == "GET" else None
        mark = {"call": call, "unless": unless, "total": Envelope(reply, self.place).total}
        return Page(keys, items, len(reply.data), digest(items)[:20], mark if unless else None)


def _conditions(headers: Mapping[str, str]) -> dict[str, str]:
    """A time counts only once its second is over, since more may change within it."""
    tag, changed = headers.get("etag", ""), headers.get("last-modified", "")
    if tag and tag.isascii() and tag.isprintable():
        return {"If-None-Match": tag}
    then, now = (email.utils.parsedate(it) for it in (changed, headers.get("date", "")))
    is_over = then and now and then < now and changed.isascii() and changed.isprintable()
    return {"If-Modified-Since": changed} if is_over else {}
