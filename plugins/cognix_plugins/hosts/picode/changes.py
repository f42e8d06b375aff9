"""Every change to the daemon, from card to Undo. `api_call` and the families all come here."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import quote

from attrs import frozen

from cognix.plugin import (
    Call,
    Conflict,
    Json,
    JsonObject,
    OutcomeUnknown,
    Preview,
    Refused,
    Result,
    Risk,
    Tool,
    ToolError,
    redact,
)

from ..openapi.comparing import digest
from ..openapi.transport import Reply
from . import guards, inverse, things
from .daemon import Daemon, NotFound, call, path_to
from .screens import screen_for
from .source import Source

if TYPE_CHECKING:
    from ..openapi.request import Request


@frozen
class Intent:
    """What a tool's arguments ask of the daemon."""

    call: JsonObject
    title: str = ""
    then: JsonObject | None = None
    """A second call, on what the first creates. Its path names that thing's fields, as `{id}`."""


Reading: TypeAlias = Callable[[JsonObject], Awaitable[Intent]]


@frozen
class Changes:
    daemon: Daemon
    source: Source

    def tool(self, name: str, description: str, parameters: JsonObject, read: Reading) -> Tool:
        async def risk(arguments: JsonObject) -> Risk:
            return max(it.risk for it in await self._requests(await read(arguments)))

        async def preview(arguments: JsonObject) -> Preview:
            return (await self._plan(await read(arguments))).preview

        async def run(asked: Call) -> Result:
            return await self._run(await read(asked.arguments), asked.before)

        return Tool(
            name=name,
            description=description,
            parameters=parameters,
            risk=risk,
            preview=preview,
            run=run,
            undo=self.undo,
        )

    async def undo(self, token: JsonObject) -> None:
        if token["picode"] != self.daemon.address.identity:
            raise Conflict("That was done in another PiCode than the one that Cognix is on now.")
        operation, change, back = token["operation"], token["change"], token["back"]
        try:
            plan = await self._plan(Intent(back))
        except NotFound:
            raise Conflict("It has been deleted since.") from None
        assert plan.thing is not None
        if digest(_state(operation, change, plan.thing)) != token["left"]:
            raise Conflict("It has changed since, so Undo would overwrite that.")
        await self._send(plan.request, plan.thing)
        await self.daemon.announce(f"Undone: {token['title']}")

    async def _requests(self, intent: Intent) -> list[Request]:
        """Each call, routed and classified. Raises `Refused` for one that may never run."""
        calls = [intent.call]
        if intent.then:
            calls.append(_on(intent.then, {"id": "new", "terminalId": "new"}))
        catalog = (await self.source.current()).catalog
        with self._showing(intent.call["path"]):
            requests = [catalog.prepare(**it) for it in calls]
            for request in requests:
                _check_body(request)
                guards.check_words(str(request.operation), request.body or {})
        return requests

    async def _plan(self, intent: Intent) -> _Plan:
        request, *following = await self._requests(intent)
        operation, change = str(request.operation), _call(request)
        thing = await things.target(self.daemon, request.path)
        with self._showing(request.path):
            guards.check_target(operation, thing or {})
        back = None if thing is None else inverse.restoring(operation, change, thing)
        before, after = back and inverse.shown(back), inverse.shown(change)
        if back and before == after:
            raise ToolError("That is how it is already.")
        if request.method == "DELETE" and request.path.count("/") == 3:  # not just a part of it
            before = inverse.content(thing or {}) or None
        if following and following[0].body:
            after = {**(after or {}), following[0].path.rpartition("/")[2]: following[0].body}
        if made := _removable(request):
            reversible = await self._may_undo_with(call("DELETE", path_to(made, "new")))
        else:
            reversible = back is not None and await self._may_undo_with(back)
        preview = Preview(
            title=intent.title or _title(request, thing),
            before=before,
            after=after,
            basis=[self.daemon.address.identity, change, inverse.content(thing or {})],
            reversible=reversible,
        )
        return _Plan(request, thing, back, preview)

    async def _may_undo_with(self, back: JsonObject) -> bool:
        """Undo never goes through a refused call, and never stores a secret."""
        try:
            await self._requests(Intent(back))
        except ToolError:
            return False
        return bool(redact(back) == back)

    async def _run(self, intent: Intent, before: Json) -> Result:
        from ..openapi.replies import summary
        from .replies import present

        request, *_ = await self._requests(intent)
        if request.risk is Risk.READ:
            reply = await self._send(request)
            return Result(present(request, reply), summary(reply))
        plan = await self._plan(intent)
        if plan.preview.before != before:
            raise ToolError("It changed just now, so nothing was done. Look at it again.")
        reply = await self._send(request, plan.thing)
        path, back = request.path, plan.back
        if kind := inverse.MADE_AT.get(str(request.operation)):
            made = reply.value().get("automation") or reply.value()
            path = path_to(kind, made["id"])
            back = call("DELETE", path)
            if intent.then:
                await self._finish(_on(intent.then, made), path)
        await self.daemon.announce(plan.preview.title)
        token = await self._token(plan, back) if back and plan.preview.reversible else None
        is_gone = request.method == "DELETE" and not back
        link = None if is_gone else screen_for(self.daemon.address, path)
        content = present(request, reply) | ({"then": "done too"} if intent.then else {})
        return Result(content, summary(reply), link=link, undo=token)

    async def _finish(self, then: JsonObject, made: str) -> None:
        """If the second call fails, what the first made is removed, so nothing has happened."""
        try:
            await self.daemon.send(then["method"], then["path"], then["body"])
        except ToolError as error:
            try:
                await self.daemon.send("DELETE", made)
            except ToolError:
                raise OutcomeUnknown(f"Only half was done, and {made} is left. {error}") from None
            raise

    async def _token(self, plan: _Plan, back: JsonObject) -> JsonObject | None:
        """What `undo` needs. A failure to read must not make the change look as if it failed."""
        operation, change = str(plan.request.operation), _call(plan.request)
        try:
            thing = await things.target(self.daemon, back["path"])
        except ToolError:
            return None
        return {
            "picode": self.daemon.address.identity,
            "title": plan.preview.title,
            "operation": operation,
            "change": change,
            "back": back,
            "left": digest(_state(operation, change, thing or {})),
        }

    async def _send(self, request: Request, thing: JsonObject | None = None) -> Reply:
        body = request.body
        if thing and str(request.operation) == "PUT /api/clis/{cli}":
            body = thing["config"] | body  # it replaces the rest too, which no brain may see
        elif body is None and request.method in ("POST", "PUT", "PATCH"):
            body = {}  # many handlers refuse an empty body
        reply = await self.daemon.send(request.method, request.target, body)
        if request.method == "POST" and isinstance(said := reply.value(), dict):
            if said.get("alreadyRunning"):
                raise ToolError("PiCode has it as running already, and started nothing.")
            if said.get("delivery") == "unconfirmed":
                raise OutcomeUnknown("PiCode typed the message, and did not see the CLI take it.")
        return reply

    @contextlib.contextmanager
    def _showing(self, path: str) -> Iterator[None]:
        """Gives a refusal its "Show me"."""
        try:
            yield
        except Refused as refusal:
            raise Refused(str(refusal), screen_for(self.daemon.address, path)) from None


@frozen
class _Plan:
    request: Request
    thing: JsonObject | None
    back: JsonObject | None
    preview: Preview


def _call(request: Request) -> JsonObject:
    return call(request.method, request.path, request.body)


def _on(then: JsonObject, made: JsonObject) -> JsonObject:
    ids = {name: quote(value, safe="") for name, value in made.items() if isinstance(value, str)}
    return then | {"path": then["path"].format_map(ids)}


def _check_body(request: Request) -> None:
    if not isinstance(request.body, dict | None):
        raise ToolError("The body must be an object.")
    if request.operation.body and _holds_null(request.body):
        raise ToolError('PiCode takes null for "no change". To clear a field, give an empty value.')


def _holds_null(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_null, value.values() if isinstance(value, dict) else value))
    return value is None


def _state(operation: str, change: JsonObject, thing: JsonObject) -> Json:
    """The part of a thing that an Undo would overwrite."""
    if operation in inverse.MADE_AT:
        return [inverse.content(thing), things.activity(thing) in ("working", "waiting")]
    return inverse.restoring(operation, change, thing)


def _removable(request: Request) -> str | None:
    """The kind of thing that a request makes, unless it is an agent that sets to work at once."""
    kind = inverse.MADE_AT.get(str(request.operation))
    return None if kind == "agents" and request.body.get("prompt") else kind


def _title(request: Request, thing: JsonObject | None) -> str:
    title = f"{request} in PiCode"
    if does := request.operation.summary[:100]:
        title += f": {does}"
    if name := things.name_of(thing or {}):
        title += f" (“{name}”)"
    return title
