"""A change from its card to its receipt: read first, send, and then look at what happened."""

import json
import re
from datetime import UTC, datetime
from textwrap import shorten

import trio
from attrs import evolve, frozen

from cognix.plugin import (
    Call,
    Json,
    JsonObject,
    OutcomeUnknown,
    Preview,
    Result,
    ToolError,
    off_the_loop,
)

from ..api import Api
from ..calls import answers, replies
from ..calls.comparing import differing, digest, hiding, is_time, pick
from ..calls.request import Request
from ..calls.transport import Reply
from ..intent import Intent
from ..spec.document import mapping
from ..spec.grammar import is_plural
from . import targets
from .inverse import (
    created_paths,
    inverse,
    is_new,
    promises_removal,
    renamed_paths,
    unsent_fields,
    written_fields,
)
from .reading import Reader, Thing
from .undo import Undo, some

_SENTENCE_END = re.compile(r"(?<=[^.\s]{2})[.!?]\s|\.$")
_EDITS = ("PUT", "PATCH", "DELETE")
_REMADE = "Undo makes it again, perhaps with a new id and without what refers to it."
_CASCADES = "What refers to it may be deleted with it. Only the thing itself can be made again."
_ONLY_IF_NEW = "If the app finds or overwrites one that is there already, there will be no Undo."
_FEW_LISTS = 12
"""With more than this under it, a thing is a whole workspace, and no one action is on all of it."""
_SPARE_SECONDS = 2.0


@frozen(kw_only=True)
class Aftermath:
    """What reading the app showed, just after it accepted a change."""

    seen: bool = False
    """Whether the change's effect was there."""
    note: str = ""
    undo: JsonObject | None = None


class Changes(Api):
    """The API of an app that is known only by its spec and its classes."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(reader.catalog)
        self.reader, self._undo = reader, Undo(reader)

    async def send(self, request: Request) -> Reply:
        return await self.reader.client.send(request)

    def present(self, request: Request, reply: Reply) -> JsonObject:
        return replies.present(request, reply, self.reader.hidden_fields(request))

    async def change(self, intent: Intent, asked: Call) -> Result:
        [request], sent_at = self.prepare(intent), datetime.now(UTC)
        reply = await self.send(request)
        result = await self.result(request, reply)
        found = await self._check(request, asked, reply, sent_at)
        if found.undo is None:
            result.content["undo"] = "There is no Undo for this change. Tell the owner so."
        return evolve(result, undo=found.undo, note=found.note)

    async def preview_undo(self, token: JsonObject) -> Preview | None:
        return await self._undo.preview(token)

    async def undo(self, token: JsonObject) -> None:
        await self._undo.undo(token)

    async def preview(self, intent: Intent) -> Preview:
        catalog, [request] = self.catalog, self.prepare(intent)
        own_read = targets.reader(catalog, request) if request.method in _EDITS else None
        own = await self.reader.thing(own_read) if own_read else None
        if own and own.whole is None and request.method != "PUT":
            raise ToolError(f"There is nothing at {request.path}, so {request} was not sent.")
        item = targets.item_reader(catalog, request)
        named = targets.referenced(catalog, request)
        places = (
            [] if own or targets.adds_one(catalog, request) else targets.places(catalog, request)
        )
        others = [it for it in (item, *named) if it]
        others = [it for it in others if not own or it.path.rstrip("/") != request.path.rstrip("/")]
        lists = self._lists_at_stake(request, own_read if request.method == "DELETE" else item)
        found = await self.reader.peek_all([*others, *lists, *places])
        things = {it.path: found[it.path] for it in others}
        if own:
            things[request.path] = own
        things |= {it.path: found[it.path] for it in lists if _is_a_list(found[it.path])}
        for place in places:
            if _is_acted_on(request, place, found[place.path], has_named=bool(named)):
                things[place.path] = found[place.path]
        size = sum(thing.size for thing in things.values() if thing)
        return await off_the_loop(size, self._drawn, request, own, things)

    def _lists_at_stake(self, request: Request, item: Request | None) -> list[Request]:
        """What is listed under a thing that is deleted or acted on, as a cart's items are."""
        catalog = self.catalog
        if not item or targets.adds_one(catalog, request) or request.method in ("PUT", "PATCH"):
            return []
        reads = [it for it in targets.lists_under(catalog, item)[0] if it.path != request.path]
        return reads if request.method == "DELETE" or len(reads) <= _FEW_LISTS else []

    def _drawn(
        self, request: Request, own: Thing | None, found: dict[str, Thing | None]
    ) -> Preview:
        things = {path: thing for path, thing in found.items() if thing}
        hidden = [it.steady for it in things.values() if it.shown != it.steady]
        before = _before(request, own) if own else None
        reversible, notes = self._way_back(request, before, is_read=bool(own))
        unread = [path for path, thing in found.items() if not thing]
        if not found and (request.method in _EDITS or targets.item_path(request)):
            unread = [targets.item_path(request) or request.path]
        notes += [f"Cognix cannot read {it}, so it cannot tell if that changes." for it in unread]
        if own and (unsent := unsent_fields(self.catalog, request, own.shown)):
            notes.append(f"The app may clear what a PUT does not send: {some(unsent)}.")
        return Preview(
            title=_title(request, self.reader.client.place),
            before=before,
            after=None if own and request.method == "DELETE" else request.body,
            subject=_subject(things, has_own=bool(own or targets.item_path(request))),
            basis={"app": self.reader.client.url, "item": digest(hidden) if hidden else None},
            reversible=reversible,
            note=" ".join(notes),
        )

    def _way_back(self, request: Request, before: Json, *, is_read: bool) -> tuple[bool, list[str]]:
        """Whether the card can promise an Undo, and what it must add to that."""
        catalog = self.catalog
        if not is_read:
            removable = promises_removal(catalog, request)
            return removable, [_ONLY_IF_NEW] if removable and not request.operation.says_201 else []
        if not inverse(catalog, request, before):
            return False, []
        if request.method != "DELETE":
            return True, []
        linkable = self.reader.rule(request).linkable
        if linkable and targets.can_be_referred_to(catalog, request.operation):
            return False, [_CASCADES]
        return True, [_REMADE]

    async def _check(
        self, request: Request, asked: Call, reply: Reply, sent_at: datetime
    ) -> Aftermath:
        """Raises `OutcomeUnknown` unless the reply fits the spec or the effect can be seen."""
        found = Aftermath()
        with trio.move_on_at(trio.current_effective_deadline() - _SPARE_SECONDS):
            if request.method == "POST":
                found = await self._after_post(request, reply, sent_at)
            elif request.method == "DELETE":
                found = await self._after_delete(request, asked.before)
            elif request.method in _EDITS:
                found = await self._after_edit(request, asked.before, asked.subject, reply)
        if not found.seen and (odd := answers.objection(request, reply)):
            said = replies.excerpt(reply, self.reader.hidden_fields(request), 200)
            raise OutcomeUnknown(
                f"The app answered {request} with {reply.status} and {odd}, and no effect could "
                f"be seen. {said}".strip()
            )
        return found

    async def _inverse(self, request: Request, before: Json) -> Request | None:
        size = len(json.dumps(before))
        return await off_the_loop(size, inverse, self.catalog, request, before)

    async def _peek(self, request: Request, path: str) -> Thing | None:
        return await self.reader.peek(targets.reader(self.catalog, request, path))

    async def _after_post(self, request: Request, reply: Reply, sent_at: datetime) -> Aftermath:
        catalog = self.catalog
        for path in created_paths(catalog, request, reply):
            back = catalog.offer("DELETE", path)
            made = await self._peek(back, path) if back else None
            if back and made and _is_same_thing(made.steady, reply.value() or request.body):
                new = is_new(request, reply, made.whole, sent_at)
                if new is False:
                    return Aftermath(note=f"Nothing new was made: {path} was there already.")
                undo = await self._undo.of_creation(back, made, is_new=bool(new))
                return Aftermath(seen=True, undo=undo)
        return Aftermath()

    async def _after_delete(self, request: Request, before: Json) -> Aftermath:
        now = await self._peek(request, request.path)
        if now and now.whole is not None and now.shown == before:
            return Aftermath(note=f"The app accepted it, but still shows {request.path}.")
        back = await self._inverse(request, before)
        return Aftermath(
            seen=bool(now and now.whole is None),
            undo=self._undo.of_deletion(back, request.path) if back else None,
        )

    async def _after_edit(
        self, request: Request, before: Json, subject: Json, reply: Reply
    ) -> Aftermath:
        place, now = request.path, None
        for path in request.path, *renamed_paths(request, before):
            if (thing := await self._peek(request, path)) and thing.whole is not None:
                place, now = path, thing
                break
        back, undo = await self._inverse(request, before), self._undo
        if before is None:
            made = await undo.of_creation(back, now, is_new=True) if back and now else None
            return Aftermath(seen=bool(now), undo=made)
        asked = differing(request.body, before, list(mapping(request.body)))
        token = undo.of_edit(request, back, place, now, reply) if back else None
        if not now:
            return Aftermath(undo=token)
        shown = hiding(now.whole, now.hide)
        unsent = unsent_fields(self.catalog, request, subject)
        if lost := [name for name in unsent if not mapping(shown).get(name)]:
            return Aftermath(seen=True, note=f"The app also cleared {some(lost)}.")
        readable = [name for name in asked if name in mapping(before) and name not in now.hide]
        stayed = [name for name in readable if not differing(before, shown, [name])]
        note = f"The app accepted it, but still shows the old {', '.join(stayed)}."
        seen = bool(asked) and not differing(request.body, now.whole, asked)
        return Aftermath(seen=seen, note=note if stayed else "", undo=token)


def _title(request: Request, place: str) -> str:
    call = f"{request} on {place}"
    sentence = _SENTENCE_END.split(request.operation.summary[:400])[0]
    return f"{call}: {shorten(sentence, 100, placeholder='…')}" if sentence else call


def _before(request: Request, own: Thing) -> Json:
    """What the change overwrites. A field that a PATCH sets counts even if it is volatile."""
    source = hiding(own.whole, own.hide) if request.method == "PATCH" else own.shown
    return pick(source, written_fields(request, own.shown))


def _is_a_list(thing: Thing | None) -> bool:
    value = thing.steady if thing else None
    return any(isinstance(it, list) for it in (value, *mapping(value).values()))


def _is_acted_on(request: Request, place: Request, thing: Thing | None, *, has_named: bool) -> bool:
    """A list is not, if the call only adds to it or says which of its items it means."""
    if place.path.rstrip("/") != request.path.rstrip("/"):
        return not (has_named and _is_a_list(thing))
    is_many = isinstance(thing and thing.steady, list) or is_plural(place.path.rstrip("/"))
    return request.method != "POST" or not (is_many and _is_a_list(thing))


def _subject(things: dict[str, Thing], *, has_own: bool) -> Json:
    """The fields of the thing in the call's path, and after them each other thing by its path."""
    shown = {path: thing.shown for path, thing in things.items()}
    first = next(iter(shown), None)
    if first is None or not has_own or not isinstance(shown[first], dict):
        return shown or None
    return {**shown.pop(first), **shown}


def _is_same_thing(found: Json, made: Json) -> bool:
    """An id in a reply need not be the one that paths use, and Undo must not delete another.

    Times identify nothing: a reply often has more digits of one than the app goes on to store.
    """
    if not (isinstance(found, dict) and isinstance(made, dict)):
        return False
    shared = [
        name
        for name, value in made.items()
        if name in found and type(value) in (str, int) and not is_time(value)
    ]
    return bool(shared) and all(found[name] == made[name] for name in shared)
