"""A change from its card to its receipt: read first, send, and then look at what happened."""

from datetime import UTC, datetime

import trio
from attrs import evolve

from cognix.plugin import (
    Call,
    Json,
    JsonObject,
    OutcomeUnknown,
    Preview,
    Result,
    Screen,
    ToolError,
    off_the_loop,
)

from ..api import Api
from ..calls import answers, replies
from ..calls.request import Request
from ..calls.transport import Reply
from ..intent import Intent
from . import declared, promise, readable, wording
from .aftermath import Aftermath, Check
from .reading import Reader, Reading
from .survey import Survey, own_place, survey
from .undo import Undo

_SPARE_SECONDS = 2.0
_STILL_WORKING = "The app accepted it, and may still be working on it."


class Changes(Api):
    """The API of an app that is known by its spec and its classes. A host may know more."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(reader.catalog)
        self.reader, self._undo, self._names = reader, Undo(reader), readable.Names(reader)

    async def send(self, request: Request) -> Reply:
        return await self.reader.client.send(request)

    def present(self, request: Request, reply: Reply) -> JsonObject:
        return replies.present(request, reply, self.reader.hidden_fields(request))

    async def preview(self, intent: Intent) -> Preview:
        catalog, request = self.catalog, self.prepare(intent)[0]
        found = await self._survey(request, await self._own(request))
        size = sum(thing.size for thing in found.things)
        promised = await off_the_loop(size, promise.of, self.reader, found)
        thing = await self._names.thing(found)
        rest = readable.beside_the_body(request, thing)
        names = await self._names.of_ids(found, promised.old, promised.new, *rest.values())
        notes = [
            declared.facts_of(catalog, request).note,
            *promised.notes,
            *(
                f"Cognix cannot read {it}, so it cannot tell if that changes."
                for it in found.unread
            ),
        ]
        return Preview(
            title=intent.title or wording.title(self.reader, request),
            thing=thing,
            before=promised.before,
            after=request.body,
            subject=found.subject,
            basis=self._basis(found),
            readable=await off_the_loop(
                size, readable.sides, promised.old, promised.new, rest, names
            ),
            deletes=wording.deletes(catalog, request),
            reversible=promised.reversible,
            note=" ".join(filter(None, notes)),
        )

    async def _survey(self, request: Request, own: Reading | None) -> Survey:
        return await survey(self.reader, request, own)

    def _basis(self, found: Survey) -> Json:
        return {"app": self.reader.client.url, "item": found.hidden}

    async def _own(self, request: Request) -> Reading | None:
        """What a change overwrites. Raises `ToolError` if its own GET fails, or finds nothing."""
        place = own_place(self.reader, request)
        if not place or place.keys or request.method == "POST":
            return await self.reader.peek(place)
        own = await self.reader.thing(place)
        if own.whole is None and request.method != "PUT":
            raise ToolError(f"There is nothing at {place.path}, so {request} was not sent.")
        return own

    async def change(self, intent: Intent, asked: Call) -> Result:
        request, sent_at = self.prepare(intent)[0], datetime.now(UTC)
        self._names.forget()
        reply = await self._carry_out(intent, request)
        result, found, around = await self.result(request, reply), Aftermath(), None
        with trio.move_on_at(trio.current_effective_deadline() - _SPARE_SECONDS):
            found = await Check(self.reader, request, asked, reply, sent_at).look()
            if asked.subject is not None and not wording.deletes(self.catalog, request):
                around = await self._survey(request, found.own)
        self._judge(request, reply, found)
        if (now := found.made or found.own) and len(reply.data) > replies.SHORT:
            result = await self.result(request, reply, (str(now.place.read), now.shown))
        unfinished = reply.status == 202 and not found.seen
        if found.undo is None:
            result.content["undo"] = "There is no Undo for this change. Tell the owner so."
        return evolve(
            result,
            undo=found.undo,
            note=_STILL_WORKING if unfinished else found.note,
            unfinished=unfinished,
            link=self._page(request, found, around),
            subject=self._subject(around),
        )

    async def _carry_out(self, intent: Intent, request: Request) -> Reply:
        return await self.send(request)

    def _judge(self, request: Request, reply: Reply, found: Aftermath) -> None:
        """Raises `OutcomeUnknown` unless the reply fits the spec or the effect can be seen."""
        if not found.seen and (odd := answers.objection(request, reply)):
            said = replies.excerpt(reply, self.reader.hidden_fields(request), 200)
            raise OutcomeUnknown(
                f"The app answered {request} with {reply.status} and {odd}, and no effect could "
                f"be seen. {said}".strip()
            )

    def _page(self, request: Request, found: Aftermath, around: Survey | None) -> Screen | None:
        readings = found.made, found.own, *(around.on_its_path if around else ())
        things = (wording.thing(self.catalog, it) for it in readings if it)
        return next((Screen("app", it.title, it.url) for it in things if it and it.url), None)

    def _subject(self, around: Survey | None) -> Json:
        """None unless all of it was read: a part would look like a change."""
        if not around or (own_place(self.reader, around.request) and not around.own):
            return None
        return around.subject

    async def preview_undo(self, token: JsonObject) -> Preview | None:
        return await self._undo.preview(token)

    async def undo(self, token: JsonObject) -> None:
        self._names.forget()
        await self._undo.undo(token)
