"""What the daemon adds to a change of any app. `api_call` and the families all come here."""

import contextlib
from collections.abc import Iterator

from attrs import evolve

from cognix.plugin import (
    Call,
    Conflict,
    Json,
    JsonObject,
    OutcomeUnknown,
    Preview,
    Refused,
    Result,
    Screen,
    ToolError,
)

from ..openapi.calls.comparing import digest, without
from ..openapi.calls.request import Catalog, Request
from ..openapi.calls.transport import Reply
from ..openapi.changes import changing, declared, edits, wording
from ..openapi.changes.aftermath import Aftermath
from ..openapi.changes.reading import Reading
from ..openapi.changes.survey import Survey, own_place
from ..openapi.classes import templates
from ..openapi.classes.rules import Rule
from ..openapi.intent import Intent
from ..openapi.spec.operations import Operation
from .catalog import own_rule
from .daemon import Daemon, call
from .reading import RESTORING, SETTINGS, Client, Things, settings_in
from .screens import screen_for


class Changes(changing.Changes):
    reader: Things

    def __init__(self, catalog: Catalog, daemon: Daemon) -> None:
        super().__init__(Things(catalog, daemon))
        self.daemon = daemon

    def shown_rule(self, operation: Operation) -> Rule | None:
        return (rule := super().shown_rule(operation)) and own_rule(rule)

    def present(self, request: Request, reply: Reply) -> JsonObject:
        if not reply.data:
            return {"status": reply.status}
        if not reply.complete:  # fields cannot be hidden in JSON that is cut
            return {"status": reply.status, "note": "The reply is too large to show. Ask for less."}
        if not isinstance(reply.value(), dict | list):
            return {"status": reply.status, "note": "The reply is not JSON, so it is not shown."}
        return super().present(request, reply)

    def prepare(self, intent: Intent) -> list[Request]:
        calls = [intent.call, *([_on(intent.then, templates.LATER)] if intent.then else [])]
        with self._showing(intent.call["path"]):
            return [self.catalog.prepare(**it) for it in calls]

    async def preview(self, intent: Intent) -> Preview:
        request, *following = self.prepare(intent)
        with self._showing(request.path):
            _, warning = await Client(self.daemon).check(request)
        card = await super().preview(intent)
        old, new = card.readable or (None, None)
        if request.path == SETTINGS and card.before:
            old, new = settings_in(card.before[RESTORING]), settings_in(request.body["patch"])
        if card.reversible and old == new:
            raise ToolError("That is how it is already.")
        new = new and new | {it.path.rpartition("/")[2]: it.body for it in following if it.body}
        thing = card.thing and evolve(card.thing, url=self.screen(request.path).url)
        return evolve(card, thing=thing, readable=(old, new), note=f"{warning} {card.note}".strip())

    async def _own(self, request: Request) -> Reading | None:
        return await self.reader.peek(own_place(self.reader, request))

    async def _survey(self, request: Request, own: Reading | None) -> Survey:
        place = self.reader.holder(request)
        if thing := own or await self.reader.peek(place):
            thing = evolve(thing, steady=without(thing.steady, [RESTORING]))
        return Survey(request, own, {place.path: thing} if place else {})

    def _basis(self, found: Survey) -> Json:
        """With the call, since a name in the arguments may come to mean another thing."""
        return [self.daemon.address.identity, _call(found.request), found.hidden or {}]

    async def change(self, intent: Intent, asked: Call) -> Result:
        with self._showing(intent.call["path"]):
            result = await super().change(intent, asked)
        title = intent.title or wording.title(self.reader, self.prepare(intent)[0])
        if (name := wording.name_in(asked.subject)) not in title:
            title += f": “{name}”"
        await self.daemon.announce(title)
        if intent.then:
            result.content["then"] = "done too"
        return evolve(result, undo=result.undo and result.undo | {"picode": True, "title": title})

    async def _carry_out(self, intent: Intent, request: Request) -> Reply:
        """If a second call fails, what the first made is removed, so nothing has happened."""
        reply = await self.send(request)
        if not declared.facts_of(self.catalog, request).makes:
            return reply
        try:
            made = declared.made_path(self.catalog, request, reply.value())
            then = intent.then and _on(intent.then, reply.value())
        except templates.Missing:
            made = None
        if not made:
            raise OutcomeUnknown("The answer does not name what was made. Look in PiCode.")
        try:
            if then:
                await self.daemon.send(then["method"], then["path"], then["body"])
        except ToolError as error:
            try:
                await self.daemon.send("DELETE", made)
            except ToolError:
                raise OutcomeUnknown(f"Only half was done, and {made} is left. {error}") from None
            raise
        return reply

    def _judge(self, request: Request, reply: Reply, found: Aftermath) -> None:
        """`Client.send` has judged the reply."""
        if found.ignored:
            raise OutcomeUnknown("PiCode accepted the change, but still gives the old values.")

    def _page(self, request: Request, found: Aftermath, around: Survey | None) -> Screen | None:
        if wording.deletes(self.catalog, request):
            return None
        return self.screen(found.made.place.path if found.made else request.path)

    async def preview_undo(self, token: JsonObject) -> Preview | None:
        return await super().preview_undo(await self._converted(token))

    async def undo(self, token: JsonObject) -> None:
        await super().undo(await self._converted(token))
        await self.daemon.announce(f"Undone: {token['title']}")

    async def _converted(self, token: JsonObject) -> JsonObject:
        """A token of the first release has a digest of the way back from what its change left."""
        if "left" not in token:
            return token
        back = self.catalog.prepare(**token["back"])
        new = {"app": token["picode"], **token["back"], "query": {}, "places": [back.path]}
        new |= {"fields": [], "changed": [], "digest": digest({})}
        if wording.deletes(self.catalog, back) or new["app"] != self.reader.client.url:
            return new
        now = await self.reader.value(place) if (place := self.reader.locate(back)) else None
        way = declared.inverse(self.catalog, back, now) or edits.of(self.catalog, back, now).back
        if not (now and way and digest(_call(way)) == token["left"]):
            raise Conflict("It has changed since, so Undo would overwrite that.")
        return new | {"view": {}}

    def screen(self, path: str) -> Screen:
        return screen_for(self.daemon.address, path)

    @contextlib.contextmanager
    def _showing(self, path: str) -> Iterator[None]:
        """Gives a refusal its "Show me"."""
        try:
            yield
        except Refused as refusal:
            raise Refused(str(refusal), self.screen(path)) from None


def _call(request: Request) -> JsonObject:
    return call(request.method, request.path, request.body)


def _on(then: JsonObject, reply: Json) -> JsonObject:
    return then | {"path": templates.fill_path(then["path"], {"reply": reply})}
