"""An app's loaded API: the steps of a call that are the same in every app."""

import functools
import json
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager

import trio
from attrs import evolve

from cognix.plugin import (
    Call,
    Extent,
    Json,
    JsonObject,
    Preview,
    Result,
    Risk,
    Screen,
    ToolError,
    off_the_loop,
    redact,
)

from .calls import headers, replies
from .calls.answers import is_stray_page
from .calls.paging import Pager
from .calls.replies import Read
from .calls.request import Catalog, Request
from .calls.transport import Reply
from .classes.rules import Rule
from .intent import Intent
from .search.index import Index
from .search.results import opened, search_result
from .spec.operations import Operation


class Api(ABC):
    """Searches and calls the operations of one catalog. A subclass knows one kind of app."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    async def search(self, query: str) -> Result:
        if part := opened(self.catalog, query, self.shown_rule):
            return part
        index = await trio.to_thread.run_sync(lambda: self._index)
        return search_result(index, query, self.shown_rule)

    async def run(self, intent: Intent, asked: Call) -> Result:
        request = self.prepare(intent)[0]
        if request.risk is Risk.READ:
            return await self._read(request, asked.extent)
        lasting, misfit = headers.lasting(request.headers), _misfit(request)
        try:
            with headers.carrying(lasting):
                result = await self.change(intent, asked)
        except ToolError as error:
            if misfit and type(error) is ToolError:
                raise ToolError(f"{error} {misfit}") from None
            raise
        if misfit and isinstance(result.content, dict):
            result = evolve(result, content=result.content | {"mismatch": misfit})
        if lasting and result.undo:
            result = evolve(result, undo=result.undo | {"headers": lasting})
        return result

    async def card(self, intent: Intent) -> Preview:
        """The `preview`, with what a call of any app adds to its note."""
        request = self.prepare(intent)[0]
        with headers.carrying(headers.lasting(request.headers)):
            preview = await self.preview(intent)
        given = json.dumps(request.headers, ensure_ascii=False)
        notes = [_misfit(request), f"Headers: {given}." if request.headers else "", preview.note]
        if request.files:
            notes.insert(0, await trio.to_thread.run_sync(_uploads, request))
        return evolve(preview, note=" ".join(filter(None, notes)))

    def undoing(self, token: JsonObject) -> AbstractContextManager[None]:
        """Inside it, calls have the headers of the change that the token takes back."""
        return headers.carrying(token.get("headers", {}))

    async def result(self, request: Request, reply: Reply, read: Read | None = None) -> Result:
        def brief() -> JsonObject:
            return replies.brief(request, reply, self.present(request, reply), read)

        return Result(await off_the_loop(len(reply.data), brief), replies.summary(reply))

    async def _read(self, request: Request, extent: Extent) -> Result:
        if extent == "pages":
            return await self._every_item(request)
        reply = await self.send(request)
        if extent == "brief":
            result = await self.result(request, reply)
            is_shown = "body" in result.content
        else:
            if not reply.complete:
                raise ToolError(f"The reply to {request} is too large to read. Ask for less.")
            result, is_shown = (
                Result(await self.body(request, reply), replies.summary(reply)),
                True,
            )
        file = replies.as_file(request, reply) if is_shown else None
        is_data = extent == "whole" and not reply.is_binary  # a script saves a text if it wants to
        return evolve(result, files=[file]) if file and not is_data else result

    async def _every_item(self, first: Request) -> Result:
        pager = Pager(first)
        while call := pager.call:
            [request] = self.prepare(Intent(call))
            if request.risk is not Risk.READ:
                raise ToolError(f"{request} is class {request.risk:d}, so it cannot be paged.")
            reply = await self.send(request)
            await off_the_loop(len(reply.data), pager.take, reply, await self.body(request, reply))
        return Result(pager.items, f"{len(pager.items):,} items, in {pager.pages:,} requests")

    async def body(self, request: Request, reply: Reply) -> Json:
        """With its hidden fields hidden, and not yet redacted."""
        if is_stray_page(request.operation, reply):
            raise ToolError(f"The app answered {request} with a web page. Is the token valid?")
        presented = await off_the_loop(len(reply.data), self.present, request, reply)
        if "note" in presented:
            raise ToolError(presented["note"])
        return presented.get("body")

    def prepare(self, intent: Intent) -> list[Request]:
        """Each call, routed and classified. Raises `Refused` for one that may never run."""
        return [self.catalog.prepare(**intent.call)]

    def shown_rule(self, operation: Operation) -> Rule | None:
        return self.catalog.classes.rules.get(operation)

    def screen(self, path: str) -> Screen | None:
        """The page of the thing at a path, in an app whose pages its host knows."""
        return None

    @functools.cached_property
    def _index(self) -> Index:
        return Index(self.catalog.spec.operations)

    @abstractmethod
    async def send(self, request: Request) -> Reply: ...

    @abstractmethod
    def present(self, request: Request, reply: Reply) -> JsonObject:
        """The `status` and, with its hidden fields hidden, the `body`, or a `note` on why not."""

    @abstractmethod
    async def preview(self, intent: Intent) -> Preview: ...

    @abstractmethod
    async def change(self, intent: Intent, asked: Call) -> Result:
        """Make a change, look at what happened, and remember the way back."""

    @abstractmethod
    async def preview_undo(self, token: JsonObject) -> Preview | None: ...

    @abstractmethod
    async def undo(self, token: JsonObject) -> None: ...


def _uploads(request: Request) -> str:
    said = []
    for name, _, data in request.files.values():
        text = data.decode(errors="replace") if b"\0" not in data else ""
        caution = ", which may hold a secret" * (redact(text) != text)
        said.append(f"{json.dumps(name, ensure_ascii=False)} ({len(data):,} bytes{caution})")
    return f"It uploads {' and '.join(said)}."


def _misfit(request: Request) -> str:
    said = "; ".join(request.mismatches)
    return f"This call does not fit the app's spec: {said}." if said else ""
