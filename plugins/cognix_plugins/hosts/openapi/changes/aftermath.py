"""Looks at what a change did, just after the app accepted it, and remembers the way back."""

import json
from datetime import datetime

from attrs import evolve, frozen

from cognix.plugin import Call, Json, JsonObject, off_the_loop

from ..calls.comparing import differing, hiding
from ..calls.request import Request
from ..calls.transport import Reply
from ..spec.document import mapping
from . import declared, edits, forms, inverse, tokens, wrapping
from .promise import removal_of_put
from .reading import Place, Reader, Reading
from .survey import own_place
from .wording import some


@frozen(kw_only=True)
class Aftermath:
    seen: bool = False
    """Whether the change's effect was there."""
    ignored: bool = False
    """Whether all that it was to change was seen to be as before."""
    note: str = ""
    undo: JsonObject | None = None
    own: Reading | None = None
    """What was overwritten, as it is now."""
    made: Reading | None = None


@frozen
class Check:
    reader: Reader
    request: Request
    asked: Call
    reply: Reply
    sent_at: datetime

    async def look(self) -> Aftermath:
        catalog, request, before = self.reader.catalog, self.request, self.asked.before
        facts, place = declared.facts_of(catalog, request), own_place(self.reader, request)
        if facts.makes and before is None:
            return await self._after_declared_creation(place)
        if declared.ways_back(facts):
            return await self._after_declared(place)
        if request.method == "DELETE":
            return await self._after_deletion(place)
        if edits.is_edit(catalog, request):
            return await self._after_edit(place)
        return await self._after_creation() if facts.undo is None else Aftermath()

    @property
    def _app(self) -> str:
        return self.reader.client.url

    def _core(self, value: Json) -> Json:
        return wrapping.core(self.request.operation, value)

    async def _removal(self, back: Request, made: Reading, *, is_new: bool) -> JsonObject:
        under = await self.reader.peek_all(self.reader.lists_under(back)[0])
        return tokens.of_creation(self._app, back, made, under, is_new=is_new)

    async def _after_creation(self) -> Aftermath:
        catalog, reply = self.reader.catalog, self.reply
        said = self._core(reply.value() or self.request.body)
        for path in inverse.created_paths(catalog, self.request, reply):
            back = catalog.offer("DELETE", path)
            made = await self.reader.peek(self.reader.locate(back)) if back else None
            if made and inverse.is_same_thing(self._core(made.steady), said):
                return await self._made(back, made)
        return Aftermath()

    async def _after_declared_creation(self, place: Place | None) -> Aftermath:
        catalog, request, said = self.reader.catalog, self.request, self.reply.value()
        made = await self.reader.peek(self.reader.locate_made(request, said))
        if not made or made.whole is None:
            return Aftermath()
        found = await self._made(declared.removal(catalog, request, made.shown, said), made)
        return evolve(found, own=made if place else None)

    async def _made(self, back: Request | None, made: Reading) -> Aftermath:
        new = inverse.is_new(self.request, self.reply, self._core(made.whole), self.sent_at)
        if new is False:
            return Aftermath(note=f"Nothing new was made: {made.place.path} was there already.")
        undo = await self._removal(back, made, is_new=bool(new)) if back else None
        return Aftermath(seen=True, undo=undo, made=made)

    async def _after_declared(self, place: Place | None) -> Aftermath:
        catalog, request, before = self.reader.catalog, self.request, self.asked.before
        if before is None or not (now := await self.reader.peek(place)):
            return Aftermath()
        view = declared.watched(declared.facts_of(catalog, request))
        back = declared.inverse(catalog, request, before, now.shown, self.reply.value())
        seen = tokens.state(before, view) != tokens.state(now.shown, view)
        return Aftermath(
            seen=seen,
            ignored=bool(back and not seen),
            note="" if seen or not back else "The app accepted it, but shows no change.",
            undo=tokens.as_declared(self._app, back, view, before, now) if back else None,
            own=now,
        )

    async def _after_deletion(self, place: Place | None) -> Aftermath:
        catalog, request, before = self.reader.catalog, self.request, self.asked.before
        now = await self.reader.peek(place)
        if now and now.whole is not None and now.shown == before:
            return Aftermath(note=f"The app accepted it, but still shows {request.path}.")
        back = None
        if declared.facts_of(catalog, request).undo is None:
            size = len(json.dumps(before))
            back = await off_the_loop(size, inverse.recreation, catalog, request, before)
        return Aftermath(
            seen=bool(now and now.whole is None),
            undo=tokens.of_deletion(self._app, back, request.path) if back else None,
        )

    async def _after_edit(self, place: Place | None) -> Aftermath:
        catalog, request, before = self.reader.catalog, self.request, self.asked.before
        if place is None:
            return Aftermath()
        renamed = [self.reader.locate(request, it) for it in inverse.renamed_paths(request, before)]
        now = None
        for candidate in place, *renamed:
            if (thing := await self.reader.peek(candidate)) and thing.whole is not None:
                now = thing
                break
        if before is None:
            back = None if place.keys else removal_of_put(catalog, request)
            made = await self._removal(back, now, is_new=True) if back and now else None
            return Aftermath(seen=bool(now), undo=made, own=now)
        own, now = now, now and now.bare(request)
        size, after = len(json.dumps(before)), now.whole if now else None
        said = wrapping.target(request, self.reply.value())
        edit = await off_the_loop(size, edits.of, catalog, request, before, after)
        token = tokens.of_edit(self._app, edit, place, now, said) if edit.back else None
        if not now:
            return Aftermath(undo=token)
        shown = forms.as_written(hiding(now.whole, now.hide), edit.view)
        if lost := self._cleared(shown):
            return Aftermath(seen=True, note=f"The app also cleared {some(lost)}.", own=own)
        asked = differing(edit.new, edit.old, list(mapping(edit.new)))
        readable = [name for name in asked if name in mapping(edit.old) and name not in now.hide]
        stayed = [name for name in readable if not differing(edit.old, shown, [name])]
        notes = (
            [f"The app accepted it, but still shows the old {', '.join(stayed)}."] if stayed else []
        )
        if request.method == "POST" and (wiped := _wiped(edit, shown)):
            notes.append(f"The app also cleared {some(wiped)}.")
        seen = bool(asked) and not differing(edit.new, forms.as_written(after, edit.view), asked)
        ignored = bool(stayed) and stayed == asked
        return Aftermath(seen=seen, ignored=ignored, note=" ".join(notes), undo=token, own=own)

    def _cleared(self, now: Json) -> list[str]:
        """What the edit cleared and no Undo could send back."""
        thing = {k: v for k, v in mapping(self.asked.subject).items() if not k.startswith("/")}
        thing = wrapping.target(self.request, thing)
        unsent = edits.unsent_fields(self.reader.catalog, self.request, thing)
        return [name for name in unsent if not mapping(now).get(name)]


def _wiped(edit: edits.Edit, now: Json) -> list[str]:
    unsent = [name for name, value in mapping(edit.old).items() if value and name not in edit.new]
    return [name for name in unsent if not mapping(now).get(name)]
