"""Reads the things that a change touches, and only ever through class 0 calls."""

import contextlib
import hashlib
import json
from collections.abc import Sequence

import trio
from attrs import frozen

from cognix.plugin import REDACTED, Json, ToolError, off_the_loop

from ..calls import answers
from ..calls.client import Client
from ..calls.comparing import hiding, steady, without
from ..calls.request import Catalog, Request
from ..classes.rules import Rule

_AT_ONCE = 6
_ALL_SECONDS = 10.0


@frozen
class Thing:
    """What a GET gave. Each value is None if there is no such thing."""

    whole: Json
    steady: Json
    """Less what moves at every read, and what the classes file names as volatile."""
    hide: Sequence[str]
    size: int

    @property
    def shown(self) -> Json:
        return hiding(self.steady, self.hide)


@frozen
class Reader:
    catalog: Catalog
    client: Client

    async def value(self, read: Request) -> Json:
        """The thing as it is now: None if there is none, and `{}` if it has no content."""
        reply = await self.client.send(read, missing_ok=True)
        if not reply.complete:
            raise ToolError(f"{read.path} is too large to compare, so it was left alone.")
        if not reply.ok:
            return None
        if answers.is_stray_page(read.operation, reply):
            raise ToolError(f"The app answered {read} with a web page. Is the token still valid?")
        if reply.is_binary:  # it can be compared, and as a hidden value it is never written back
            return f"{REDACTED} {reply.value()} {hashlib.sha256(reply.data).hexdigest()[:16]}"
        return {} if (value := reply.value()) is None else value

    async def thing(self, read: Request) -> Thing:
        rule, whole = self.rule(read), await self.value(read)
        calm = whole
        if whole is not None:
            whole, calm = await steady(lambda: self.value(read), whole)
        size = len(json.dumps(whole))
        return Thing(whole, await off_the_loop(size, without, calm, rule.volatile), rule.hide, size)

    async def peek(self, read: Request | None) -> Thing | None:
        """None if it cannot be read, which must not make a change fail or look as if it had."""
        with contextlib.suppress(ToolError):
            return await self.thing(read) if read else None
        return None

    async def peek_all(self, reads: Sequence[Request]) -> dict[str, Thing | None]:
        """Each of them by its path, or None for one that is not read in good time."""
        found: dict[str, Thing | None] = dict.fromkeys(read.path for read in reads)
        limit = trio.CapacityLimiter(_AT_ONCE)

        async def peek(read: Request) -> None:
            async with limit:
                found[read.path] = await self.peek(read)

        with trio.move_on_after(_ALL_SECONDS):
            async with trio.open_nursery() as tasks:
                for read in reads:
                    tasks.start_soon(peek, read)
        return found

    def rule(self, request: Request) -> Rule:
        return self.catalog.classes.rules[request.operation]

    def hidden_fields(self, request: Request) -> list[str]:
        """A change often answers with its target, so what is hidden in a read of that counts."""
        rules = self.catalog.classes.rules
        below = f"{request.path.rstrip('/')}/1" if request.method == "POST" else request.path
        reads = [self.catalog.operation("GET", path) for path in (request.path, below)]
        return [
            name
            for it in (request.operation, *reads)
            if it and it in rules
            for name in rules[it].hide
        ]
