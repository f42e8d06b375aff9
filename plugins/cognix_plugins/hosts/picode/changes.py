"""Every change to the daemon, from card to Undo. `api_call` and the families all come here."""

import contextlib
from collections.abc import Iterator
from urllib.parse import quote

from attrs import evolve, frozen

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
    ToolError,
    redact,
)

from ..openapi.api import Api
from ..openapi.calls import replies
from ..openapi.calls.comparing import digest, hiding
from ..openapi.calls.request import Catalog, Request
from ..openapi.calls.transport import Reply
from ..openapi.classes.rules import Rule
from ..openapi.intent import Intent
from ..openapi.spec.operations import Operation
from . import guards, inverse, lookup, things
from .catalog import own_rule
from .daemon import Daemon, NotFound, call, path_to
from .screens import screen_for

_HIDDEN = ("env", "args", "argv", "headers", "notifyUrl")
"""The fields in which the daemon keeps credentials."""
_REPEAT_A_CONFIG = ("/api/clis/{cli}", "/api/clis/{cli}/repair", "/api/mcp", "/api/packages/config")
"""A change to one of these is answered with what its class 3 read gives."""


@frozen
class _Plan:
    request: Request
    thing: JsonObject | None
    back: JsonObject | None
    preview: Preview


class Changes(Api):
    """The API of the PiCode daemon, whose handlers were read."""

    def __init__(self, catalog: Catalog, daemon: Daemon) -> None:
        super().__init__(catalog)
        self.daemon = daemon

    def shown_rule(self, operation: Operation) -> Rule | None:
        return (rule := super().shown_rule(operation)) and own_rule(rule)

    def present(self, request: Request, reply: Reply) -> JsonObject:
        if request.operation.path in _REPEAT_A_CONFIG or not reply.data:
            return {"status": reply.status}
        if not reply.complete:  # fields cannot be hidden in JSON that is cut
            return {"status": reply.status, "note": "The reply is too large to show. Ask for less."}
        if not isinstance(reply.value(), dict | list):
            return {"status": reply.status, "note": "The reply is not JSON, so it is not shown."}
        return replies.present(request, reply, _HIDDEN)

    async def preview(self, intent: Intent) -> Preview:
        return (await self._plan(intent)).preview

    async def preview_undo(self, token: JsonObject) -> Preview | None:
        """Undo of a creation is a deletion, so it asks. Undo of an edit does not."""
        plan = await self._plan_undo(token)
        if token["operation"] not in inverse.MADE_AT:
            return None
        title = f"Delete “{things.name_of(plan.thing or {})}” from PiCode"
        note = (
            ""
            if "fields" in token
            else "Cognix cannot tell whether it has changed since it was made."
        )
        return evolve(plan.preview, title=title, note=note, call=token["back"])

    async def undo(self, token: JsonObject) -> None:
        plan = await self._plan_undo(token)
        await self.send(plan.request, plan.thing)
        await self.daemon.announce(f"Undone: {token['title']}")

    async def _plan_undo(self, token: JsonObject) -> _Plan:
        """Raises `Conflict` unless all that Undo would overwrite is as the change left it."""
        if token["picode"] != self.daemon.address.identity:
            raise Conflict("That was done in another PiCode than the one that Cognix is on now.")
        try:
            plan = await self._plan(Intent(token["back"]))
        except NotFound:
            raise Conflict("It has been deleted since.") from None
        assert plan.thing is not None
        if token["operation"] not in inverse.MADE_AT:
            now = inverse.restoring(token["operation"], token["change"], plan.thing)
            if digest(now) != token["left"]:
                raise Conflict("It has changed since, so Undo would overwrite that.")
        elif "fields" in token and (
            moved := _digests(plan.thing).items() ^ token["fields"].items()
        ):
            names = ", ".join(sorted({name for name, _ in moved}))
            raise Conflict(f"It has changed since ({names}), so Undo would delete that.")
        return plan

    def prepare(self, intent: Intent) -> list[Request]:
        calls = [intent.call]
        if intent.then:
            calls.append(_on(intent.then, {"id": "new", "terminalId": "new"}))
        with self._showing(intent.call["path"]):
            requests = [self.catalog.prepare(**it) for it in calls]
            for request in requests:
                _check_body(request)
                guards.check_words(str(request.operation), request.body or {})
        return requests

    async def _plan(self, intent: Intent) -> _Plan:
        request, *following = self.prepare(intent)
        operation, change = str(request.operation), _call(request)
        thing = await self._target(request)
        with self._showing(request.path):
            guards.check_target(operation, thing or {})
        note = _note(request, thing)
        back = None if thing is None else inverse.restoring(operation, change, thing)
        before, after = back and inverse.shown(back), inverse.shown(change)
        if back and before == after:
            raise ToolError("That is how it is already.")
        subject = hiding(things.settled(thing), _HIDDEN)
        if request.method == "DELETE" and request.path.count("/") == 3:  # not just a part of it
            before = subject
        if following and following[0].body:
            after = {**(after or {}), following[0].path.rpartition("/")[2]: following[0].body}
        if made := _removable(request):
            reversible = self._may_undo_with(call("DELETE", path_to(made, "new")))
        else:
            reversible = back is not None and self._may_undo_with(back)
        preview = Preview(
            title=intent.title or _title(request, thing),
            before=before,
            after=after,
            subject=subject,
            basis=[self.daemon.address.identity, change, things.settled(thing)],
            reversible=reversible,
            note=note,
        )
        return _Plan(request, thing, back, preview)

    async def _target(self, request: Request) -> JsonObject | None:
        """What a call acts on and, for a deletion, what depends on that. Raises `NotFound`."""
        thing = await things.target(self.daemon, request.path)
        if thing is None:
            return await lookup.target(self.daemon, self.catalog, request)
        if request.method == "DELETE":
            return thing | await things.dependents(self.daemon, request.path, thing)
        return thing

    def _may_undo_with(self, back: JsonObject) -> bool:
        """Undo never goes through a refused call, and never stores a secret."""
        try:
            self.prepare(Intent(back))
        except ToolError:
            return False
        return bool(redact(back) == back)

    async def change(self, intent: Intent, asked: Call) -> Result:
        plan = await self._plan(intent)
        if plan.preview.before != asked.before or asked.subject not in (None, plan.preview.subject):
            raise ToolError("It changed just now, so nothing was done. Look at it again.")
        request = plan.request
        reply = await self.send(request, plan.thing)
        path, back = request.path, plan.back
        if kind := inverse.MADE_AT.get(str(request.operation)):
            made = reply.value().get("automation") or reply.value()
            if not made.get("id"):
                raise OutcomeUnknown("The answer does not name what was made. Look in PiCode.")
            path = path_to(kind, made["id"])
            back = call("DELETE", path)
            if intent.then:
                await self._finish(_on(intent.then, made), path)
        token = await self._token(plan, back) if back and plan.preview.reversible else None
        await self.daemon.announce(plan.preview.title)
        is_gone = request.method == "DELETE" and not back
        link = None if is_gone else screen_for(self.daemon.address, path)
        result = await self.result(request, reply)
        if intent.then:
            result.content["then"] = "done too"
        return evolve(result, link=link, undo=token)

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
        """What `undo` needs. Raises `OutcomeUnknown` if the change is seen to have had no effect.

        A failure to read must not make the change look as if it failed.
        """
        operation, change = str(plan.request.operation), _call(plan.request)
        try:
            [request] = self.prepare(Intent(back))
            thing = await self._target(request) or {}
        except ToolError:
            return None
        token = {
            "picode": self.daemon.address.identity,
            "title": plan.preview.title,
            "operation": operation,
            "change": change,
            "back": back,
        }
        if operation in inverse.MADE_AT:
            return token | {"fields": _digests(thing)}
        if (left := inverse.restoring(operation, change, thing)) == back:
            raise OutcomeUnknown("PiCode accepted the change, but still gives the old values.")
        return token | {"left": digest(left)}

    async def send(self, request: Request, thing: JsonObject | None = None) -> Reply:
        body = request.body
        if thing and str(request.operation) == "PUT /api/clis/{cli}":
            body = thing["config"] | body  # it replaces the rest too, which no brain may see
        elif body is None and request.method in ("POST", "PUT", "PATCH"):
            body = {}  # many handlers refuse an empty body
        reply = await self.daemon.send(request.method, request.target, body)
        if request.risk is not Risk.READ and isinstance(said := reply.value(), dict):
            if (error := said.get("error") or said.get("launchError")) or said.get("ok") is False:
                reason = str(redact(error or "not ok"))[:500]
                raise OutcomeUnknown(f"PiCode accepted the call, but answered: {reason}")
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


def _digests(thing: JsonObject) -> dict[str, str]:
    return {name: digest(value) for name, value in things.settled(thing).items()}


def _note(request: Request, thing: JsonObject | None) -> str:
    """What a card must add. Raises `ToolError` if the call would drop a conversation unasked."""
    if thing is None:
        is_on_a_thing = "{" in request.operation.path or request.method != "POST"
        return "Cognix cannot read what this acts on, or see it change." if is_on_a_thing else ""
    if str(request.operation) != "POST /api/terminals/{id}/launch/start":
        return ""
    resume = (request.body or {}).get("resume")
    if resume is None and things.can_resume(thing):
        raise ToolError("It has a conversation. Give `resume`: true to go on, false to drop it.")
    if resume:
        return "It goes on with its last conversation."
    return "It starts a new conversation, and may run its first task again."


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
