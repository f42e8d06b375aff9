"""An app's loaded API: the steps of a call that are the same in every app."""

import functools
import json
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager

import trio
from attrs import evolve

from cognix.plugin import Call, JsonObject, Preview, Result, Risk, ToolError, off_the_loop

from .calls import headers, replies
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
            return await self.result(request, await self.send(request))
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
        return evolve(preview, note=" ".join(filter(None, notes)))

    def undoing(self, token: JsonObject) -> AbstractContextManager[None]:
        """Inside it, calls have the headers of the change that the token takes back."""
        return headers.carrying(token.get("headers", {}))

    async def result(self, request: Request, reply: Reply) -> Result:
        content = await off_the_loop(len(reply.data), self.present, request, reply)
        return Result(content, replies.summary(reply))

    def prepare(self, intent: Intent) -> list[Request]:
        """Each call, routed and classified. Raises `Refused` for one that may never run."""
        return [self.catalog.prepare(**intent.call)]

    def shown_rule(self, operation: Operation) -> Rule | None:
        return self.catalog.classes.rules.get(operation)

    @functools.cached_property
    def _index(self) -> Index:
        return Index(self.catalog.spec.operations)

    @abstractmethod
    async def send(self, request: Request) -> Reply: ...

    @abstractmethod
    def present(self, request: Request, reply: Reply) -> JsonObject:
        """The reply as a brain gets it."""

    @abstractmethod
    async def preview(self, intent: Intent) -> Preview: ...

    @abstractmethod
    async def change(self, intent: Intent, asked: Call) -> Result:
        """Make a change, look at what happened, and remember the way back."""

    @abstractmethod
    async def preview_undo(self, token: JsonObject) -> Preview | None: ...

    @abstractmethod
    async def undo(self, token: JsonObject) -> None: ...


def _misfit(request: Request) -> str:
    said = "; ".join(request.mismatches)
    return f"This call does not fit the app's spec: {said}." if said else ""
