"""Takes the way back that a token remembers, but only if that loses nobody's later work."""

import json

from attrs import frozen

from cognix.plugin import (
    Conflict,
    Json,
    JsonObject,
    OutcomeUnknown,
    Preview,
    Refused,
    Risk,
    ToolError,
    off_the_loop,
)

from ..calls import answers
from ..calls.comparing import differing, digest, pick
from ..calls.headers import CONTENT_TYPE
from ..calls.request import Request
from ..calls.transport import Reply
from ..spec.document import mapping
from . import wording, wrapping
from .forms import as_written
from .reading import Place, Reader, Reading, items_of
from .survey import linking
from .tokens import is_filled, mark, marks, state
from .wording import some

_LINKS = "Whatever refers to it may lose that link, or go with it."
_UNCHECKED = "Cognix cannot tell whether it has changed since it was made."


@frozen
class Undo:
    reader: Reader

    async def preview(self, token: JsonObject) -> Preview | None:
        """The card for deleting what was created. None if this Undo needs no card."""
        if not _is_of_creation(token):
            return None
        back, place = self._prepare(token)
        thing = await self.reader.thing(place)
        if thing.whole is None:
            raise Conflict(f"{place.path} is already gone.")
        doubts = await self._check_creation(token, back, thing)
        if not token.get("is_new", True):
            doubts.append(
                "The app did not say that it made this, so it may have been there before."
            )
        doubts += await self._check_links(back, thing)
        if not doubts:
            return None
        return Preview(
            title=f"Undo a creation by deleting it from {wording.app_name(self.reader)}",
            thing=wording.thing(self.reader.catalog, thing) or wording.acted_on(back, None, "/"),
            deletes=True,
            before=thing.shown,
            basis=digest(thing.steady),
            reversible=False,
            note=" ".join(doubts),
            call=pick(token, [name for name in ("method", "path", "query", "body") if token[name]]),
        )

    async def undo(self, token: JsonObject) -> None:
        """For a creation, the gate has just called `preview`, which does the comparing."""
        back, place = await off_the_loop(len(json.dumps(token)), self._prepare, token)
        if _is_of_creation(token):
            await self._delete(back, place)
        elif "was" in token:
            await self._undo_as_declared(token, back, place)
        else:
            await self._write_back(token, back, place)

    async def _write_back(self, token: JsonObject, back: Request, place: Place) -> None:
        changed = token["changed"]
        if changed and (left := await self._not_back(back, token)) not in (None, changed):
            raise Conflict(_progress(changed, left))  # as after an Undo that half worked
        current = _target(token, back, await self.reader.value(place))
        if (
            digest(pick(as_written(current, token.get("view", {})), token["fields"]))
            != token["digest"]
        ):
            raise Conflict(f"{place.path} has changed since, so Undo would overwrite that.")
        if added := self._added(token, place.read, current):
            raise Conflict(f"{place.path} has since got {some(added)}, which Undo would overwrite.")
        reply = await self.reader.client.send(back)
        if not changed:
            _check_remade(back, reply, is_edit="view" in token)
        elif (left := await self._not_back(back, token)) is None:
            raise _unread(back)
        elif left:
            raise ToolError(_progress(changed, left))

    async def _undo_as_declared(self, token: JsonObject, back: Request, place: Place) -> None:
        async def look() -> str:
            return digest(state((await self.reader.thing(place)).shown, token["view"]))

        if (now := await look()) == token["was"]:
            raise Conflict("It is already back as it was.")
        if now != token["digest"]:
            raise Conflict(f"{place.path} has changed since, so Undo would overwrite that.")
        await self.reader.client.send(back)
        try:
            now = await look()
        except ToolError:
            raise _unread(back) from None
        if now == token["digest"]:
            raise ToolError("The app accepted the call but did not put it back.")
        if now != token["was"]:
            raise OutcomeUnknown(f"The app accepted {back}, but {place.path} is not as it was.")

    def _prepare(self, token: JsonObject) -> tuple[Request, Place]:
        """The request that goes back, and the read of its target, as they are classified now."""
        catalog, url, target = self.reader.catalog, self.reader.client.url, token["places"][0]
        if (app := token.get("app", "another app")) != url:
            raise Conflict(f"That was done in {app}, and Cognix is now on {url}.")
        kind = {CONTENT_TYPE: token["media_type"]} if "media_type" in token else None
        back = catalog.prepare(token["method"], token["path"], token["query"], token["body"], kind)
        if not (place := self._locate(token, back, target)):
            raise Refused(f"Undo must read {target} first, and that no longer runs unasked.")
        return back, place

    def _locate(self, token: JsonObject, back: Request, path: str) -> Place | None:
        if "read" not in token or path != token["places"][0]:
            return self.reader.locate(back, path)
        read = self.reader.catalog.offer(**token["read"])
        return Place.of(read) if read and read.risk is Risk.READ else None

    async def _check_links(self, back: Request, thing: Reading) -> list[str]:
        """Raise `Conflict` if something refers to the thing. Gives what could not be ruled out."""
        lists = [
            await self.reader.peek(Place.of(read)) if read else None
            for read in linking(self.reader.catalog, back, thing.steady)
        ]
        if used := [it.place.path for it in lists if it and items_of(it.steady)]:
            raise Conflict(f"It is in use now: {some(used)} lists what refers to it.")
        if not all(it and it.whole is not None for it in lists):
            return ["Cognix could not check what refers to it.", _LINKS]
        if not self.reader.rule(back).linkable:
            return []
        return ["Cognix found nothing that uses it.", _LINKS] if lists else [_LINKS]

    async def _check_creation(self, token: JsonObject, back: Request, thing: Reading) -> list[str]:
        """Raise `Conflict` if the thing is not as it was made. Gives what could not be checked."""
        doubts, has_baseline = [], "listed" in token
        if digest(thing.steady) != token["digest"]:
            if has_baseline:
                moved = [
                    name for name, it in marks(thing.steady).items() if it not in token["marks"]
                ]
                what = f" ({some(moved)})" if moved else ""
                raise Conflict(
                    f"{back.path} has changed since{what}, and Undo would delete that too."
                )
            doubts.append(_UNCHECKED)
        reads, unread = self.reader.lists_under(back)
        grown = []
        for path, listed in (await self.reader.peek_all(reads)).items():
            if not listed:
                unread.append(path)
            elif listed.steady and mark(path, listed.steady) not in token.get("listed", ()):
                is_known = has_baseline and path not in token["unread"]
                if is_known or isinstance(listed.steady, list):
                    grown.append(path)
                else:
                    unread.append(path)
        if grown:
            raise Conflict(f"There is something new at {some(grown)}, which Undo would delete.")
        return [*doubts, f"Cognix could not check {some(unread)}."] if unread else doubts

    def _added(self, token: JsonObject, read: Request, current: Json) -> list[str]:
        """The fields that were empty after a PUT and are not now: another PUT could wipe them."""
        if "filled" not in token or not isinstance(current, dict):
            return []
        known = {*token["filled"], *self.reader.rule(read).volatile}
        return [name for name, value in current.items() if is_filled(value) and name not in known]

    async def _delete(self, back: Request, place: Place) -> None:
        reply = await self.reader.client.send(back)
        if odd := answers.objection(back, reply):
            now = await self.reader.peek(place)
            if not now or now.whole is not None:
                raise OutcomeUnknown(f"The app answered {back} with {odd}.")

    async def _not_back(self, back: Request, token: JsonObject) -> list[str] | None:
        """The changed fields that lack their old values. None if the target cannot be read."""
        for path in token["places"]:
            thing = await self.reader.peek(self._locate(token, back, path))
            if thing and thing.whole is not None:
                now = as_written(_target(token, back, thing.whole), token.get("view", {}))
                return differing(token.get("old", back.body), now, token["changed"])
        return None


def _is_of_creation(token: JsonObject) -> bool:
    return token["method"] == "DELETE" and "view" not in token


def _target(token: JsonObject, back: Request, read: Json) -> Json:
    return wrapping.target(back, read) if token.get("bare") else read


def _unread(back: Request) -> OutcomeUnknown:
    return OutcomeUnknown(f"The app accepted {back}, but the result could not be read.")


def _progress(changed: list[str], left: list[str] | None) -> str:
    if not left:
        return "It is already back as it was."
    if not (back := [name for name in changed if name not in left]):
        return f"The app accepted the call but did not put back {', '.join(left)}."
    return (
        f"Only part is back as it was: {', '.join(back)}, but not {', '.join(left)}. "
        "Change the rest in the app."
    )


def _check_remade(back: Request, reply: Reply, *, is_edit: bool) -> None:
    """Not a `ToolError`: that would leave Undo on offer, and a second one would make a copy."""
    if odd := answers.objection(back, reply):
        raise OutcomeUnknown(f"The app answered {back} with {odd}.")
    sent, made = (wrapping.bare(back.operation, it) for it in (back.body, reply.value()))
    shown = [name for name in mapping(sent) if name in mapping(made)]
    if shown and not is_edit and (lost := differing(sent, made, shown)):
        raise OutcomeUnknown(f"The app took {back}, but not the old {', '.join(lost)}.")
