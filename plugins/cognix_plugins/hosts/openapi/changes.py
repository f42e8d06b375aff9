"""A change from its card to its receipt: read first, send, and then look at what happened."""

import re
from textwrap import shorten

import trio
from attrs import frozen

from cognix.plugin import Json, JsonObject, OutcomeUnknown, Preview, ToolError, off_the_loop

from . import answers, replies, targets
from .comparing import differing, digest, hiding, is_time, pick
from .inverse import created_paths, inverse, promises_removal, renamed_paths, written_fields
from .reading import Reader, Thing
from .request import Request
from .transport import Reply
from .undo import Undo

_SENTENCE_END = re.compile(r"(?<=[^.\s]{2})[.!?]\s|\.$")
_EDITS = ("PUT", "PATCH", "DELETE")
_REMADE = "Undo makes it again, perhaps with a new id and without what refers to it."
_SPARE_SECONDS = 2.0


@frozen(kw_only=True)
class Aftermath:
    """What reading the app showed, just after it accepted a change."""

    seen: bool = False
    """Whether the change's effect was there."""
    note: str = ""
    undo: JsonObject | None = None
    subject: Json = None


@frozen
class Changes:
    reader: Reader

    async def preview(self, request: Request) -> Preview:
        catalog, url = self.reader.catalog, self.reader.client.url
        own_read = targets.reader(catalog, request) if request.method in _EDITS else None
        own = await self.reader.thing(own_read) if own_read else None
        if own and own.whole is None and request.method != "PUT":
            raise ToolError(f"There is nothing at {request.path}, so {request} was not sent.")
        others = await self._others(request, own_read)
        things = _read(others | {request.path: own} if own else others)
        hidden = [it.steady for it in things.values() if it.shown != it.steady]
        before = _before(request, own) if own else None
        if own:
            size = len(str(before))
            reversible = bool(await off_the_loop(size, inverse, catalog, request, before))
        else:
            reversible = promises_removal(catalog, request)
        unread = [path for path, thing in others.items() if not thing]
        if not things and not unread and (request.method in _EDITS or targets.item_path(request)):
            unread = [targets.item_path(request) or request.path]
        notes = [_REMADE] if reversible and request.method == "DELETE" else []
        notes += [
            f"Cognix cannot read {path}, so it cannot tell if that changes." for path in unread
        ]
        return Preview(
            title=_title(request, self.reader.client.place),
            before=before,
            after=None if own and request.method == "DELETE" else request.body,
            subject=_subject(things),
            basis={"app": url, "item": digest(hidden) if hidden else None},
            reversible=reversible,
            note=" ".join(notes),
        )

    async def check(self, request: Request, before: Json, reply: Reply) -> Aftermath:
        """Raises `OutcomeUnknown` unless the reply fits the spec or the effect can be seen."""
        found = Aftermath()
        with trio.move_on_at(trio.current_effective_deadline() - _SPARE_SECONDS):
            if request.method == "POST":
                found = await self._after_post(request, reply)
            elif request.method == "DELETE":
                found = await self._after_delete(request, before)
            elif request.method in _EDITS:
                found = await self._after_edit(request, before, reply)
        if not found.seen and (odd := answers.objection(request.operation, reply)):
            said = replies.excerpt(reply, self.reader.hidden_fields(request), 200)
            raise OutcomeUnknown(
                f"The app answered {request} with {reply.status} and {odd}, and no effect could "
                f"be seen. {said}".strip()
            )
        return found

    async def _others(self, request: Request, own: Request | None) -> dict[str, Thing | None]:
        """The item that the call acts on, and the things that its arguments name."""
        catalog = self.reader.catalog
        reads = [targets.item_reader(catalog, request), *targets.referenced(catalog, request)]
        skipped = own.path.rstrip("/") if own else None
        return await self.reader.peek_all(
            [read for read in reads if read and read.path.rstrip("/") != skipped]
        )

    async def _peek(self, request: Request, path: str) -> Thing | None:
        return await self.reader.peek(targets.reader(self.reader.catalog, request, path))

    async def _after_post(self, request: Request, reply: Reply) -> Aftermath:
        catalog, undo = self.reader.catalog, None
        for path in created_paths(catalog, request, reply):
            back = catalog.offer("DELETE", path)
            made = await self._peek(back, path) if back else None
            if back and made and _is_same_thing(made.steady, reply.value() or request.body):
                undo = await Undo(self.reader).of_creation(back, made)
                break
        subject = None
        if undo or reply.status == 201:
            others = await self._others(request, None)
            subject = _subject(_read(others))
        return Aftermath(seen=bool(undo), undo=undo, subject=subject)

    async def _after_delete(self, request: Request, before: Json) -> Aftermath:
        now = await self._peek(request, request.path)
        if now and now.whole is not None and now.shown == before:
            return Aftermath(note=f"The app accepted it, but still shows {request.path}.")
        back = inverse(self.reader.catalog, request, before)
        return Aftermath(
            seen=bool(now and now.whole is None),
            undo=Undo(self.reader).of_deletion(back, request.path) if back else None,
        )

    async def _after_edit(self, request: Request, before: Json, reply: Reply) -> Aftermath:
        place, now = request.path, None
        for path in request.path, *renamed_paths(request, before):
            if (thing := await self._peek(request, path)) and thing.whole is not None:
                place, now = path, thing
                break
        back, undo = inverse(self.reader.catalog, request, before), Undo(self.reader)
        if before is None:
            made = await undo.of_creation(back, now) if back and now else None
            return Aftermath(seen=bool(now), undo=made)
        asked = differing(request.body, before, list(_fields(request.body)))
        token = undo.of_edit(request, back, place, now, reply) if back else None
        if not now:
            return Aftermath(undo=token)
        shown = hiding(now.whole, now.hide)
        readable = [name for name in asked if name in _fields(before) and name not in now.hide]
        stayed = [name for name in readable if not differing(before, shown, [name])]
        note = f"The app accepted it, but still shows the old {', '.join(stayed)}." * bool(stayed)
        seen = bool(asked) and not differing(request.body, now.whole, asked)
        return Aftermath(seen=seen, note=note, undo=token)


def _title(request: Request, place: str) -> str:
    call = f"{request} on {place}"
    sentence = _SENTENCE_END.split(request.operation.summary[:400])[0]
    return f"{call}: {shorten(sentence, 100, placeholder='…')}" if sentence else call


def _fields(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _before(request: Request, own: Thing) -> Json:
    """What the change overwrites. A field that a PATCH sets counts even if it is volatile."""
    source = hiding(own.whole, own.hide) if request.method == "PATCH" else own.shown
    return pick(source, written_fields(request, own.shown))


def _read(things: dict[str, Thing | None]) -> dict[str, Thing]:
    return {path: thing for path, thing in things.items() if thing}


def _subject(things: dict[str, Thing]) -> Json:
    """The first thing's fields, and after them each other thing under its path."""
    shown = {path: thing.shown for path, thing in things.items()}
    first = next(iter(shown), None)
    if first is None or not isinstance(shown[first], dict):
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
