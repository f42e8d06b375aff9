"""An app's loaded API: the steps of a call that are the same in every app."""

import functools
from abc import ABC, abstractmethod

import trio

from cognix.plugin import Call, JsonObject, Preview, Result, Risk, off_the_loop

from .calls import replies
from .calls.request import Catalog, Request
from .calls.transport import Reply
from .classes.rules import Rule
from .intent import Intent
from .search.index import Index
from .search.results import search_result
from .spec.operations import Operation


class Api(ABC):
    """Searches and calls the operations of one catalog. A subclass knows one kind of app."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    async def search(self, query: str) -> Result:
        index = await trio.to_thread.run_sync(lambda: self._index)
        return search_result(index, query, self.shown_rule)

    async def run(self, intent: Intent, asked: Call) -> Result:
        request = self.prepare(intent)[0]
        if request.risk is Risk.READ:
            return await self.result(request, await self.send(request))
        return await self.change(intent, asked)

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
