"""Remembers the way back from a change, and takes it only if that loses nobody's later work.

What it remembers is a token: the request that goes back, and digests of what the change left.
"""

import json
from collections.abc import Sequence

from attrs import evolve, frozen

from cognix.plugin import (
    Conflict,
    Json,
    JsonObject,
    OutcomeUnknown,
    Preview,
    Refused,
    ToolError,
    off_the_loop,
)

from ..calls import answers
from ..calls.comparing import differing, digest, is_hidden, pick
from ..calls.request import Request
from ..calls.transport import Reply
from ..spec.document import mapping
from . import targets
from .inverse import written_fields
from .reading import Reader, Thing

_NAMED = 5
_LINKS = "Whatever refers to it may lose that link, or go with it."
_UNCHECKED = "Cognix cannot tell whether it has changed since it was made."


@frozen
class Undo:
    reader: Reader

    async def of_creation(self, back: Request, made: Thing, *, is_new: bool) -> JsonObject:
        """`is_new` is false if nothing showed that the thing was not there already."""
        under = await self.reader.peek_all(targets.lists_under(self.reader.catalog, back)[0])
        return self._token(back, [back.path], None, made.steady) | {
            "is_new": is_new,
            "marks": list(_marks(made.steady).values()),
            "listed": [_mark(path, thing.steady) for path, thing in under.items() if thing],
            "unread": [path for path, thing in under.items() if not thing],
        }

    def of_deletion(self, back: Request, path: str) -> JsonObject:
        return self._token(back, [path], None, None)

    def of_edit(
        self, request: Request, back: Request, place: str, now: Thing | None, reply: Reply
    ) -> JsonObject:
        """`now` is the thing just after the edit, at `place`, if it could be read."""
        sent, old = request.body, back.body
        left = _as_left(sent, reply.value(), now.whole) if now else sent
        names = written_fields(request, old)
        back = evolve(back, path=place, body=_with_new_versions(old, sent, left))
        token = self._token(back, list(dict.fromkeys([place, request.path])), names, left)
        token["changed"] = [
            name
            for name in differing(back.body, left, names)
            if not isinstance(sent, dict) or name in sent or not left.get(name)  # set, or wiped
        ]
        if now and request.method == "PUT" and isinstance(now.whole, dict):
            token["filled"] = [name for name, value in now.whole.items() if _is_filled(value)]
        return token

    async def preview(self, token: JsonObject) -> Preview | None:
        """The card for deleting what was created. None if this Undo needs no card."""
        if token["method"] != "DELETE":
            return None
        back, read = self._prepare(token)
        thing = await self.reader.thing(read)
        if thing.whole is None:
            raise Conflict(f"{read.path} is already gone.")
        doubts = await self._check_creation(token, back, thing)
        if not token.get("is_new", True):
            doubts.append(
                "The app did not say that it made this, so it may have been there before."
            )
        if self.reader.rule(back).linkable:
            doubts.append(_LINKS)
        if not doubts:
            return None
        return Preview(
            title=f"Undo by deleting {back.path} on {self.reader.client.place}",
            before=thing.shown,
            basis=digest(thing.steady),
            reversible=False,
            note=" ".join(doubts),
            call=pick(token, ["method", "path", "query"] if back.query else ["method", "path"]),
        )

    async def undo(self, token: JsonObject) -> None:
        """For a creation, the gate has just called `preview`, which does the comparing."""
        back, read = await off_the_loop(len(json.dumps(token)), self._prepare, token)
        if back.method == "DELETE":
            await self._delete(back, read)
            return
        changed = token["changed"]
        if changed and (left := await self._not_back(back, token)) not in (None, changed):
            raise Conflict(_progress(changed, left))  # as after an Undo that half worked
        current = await self.reader.value(read)
        if digest(pick(current, token["fields"])) != token["digest"]:
            raise Conflict(f"{read.path} has changed since, so Undo would overwrite that.")
        if added := self._added(token, read, current):
            raise Conflict(f"{read.path} has since got {some(added)}, which Undo would overwrite.")
        reply = await self.reader.client.send(back)
        if not changed:
            _check_remade(back, reply)
        elif (left := await self._not_back(back, token)) is None:
            raise OutcomeUnknown(f"The app accepted {back}, but the result could not be read.")
        elif left:
            raise ToolError(_progress(changed, left))

    def _token(
        self, back: Request, places: list[str], fields: list[str] | None, state: Json
    ) -> JsonObject:
        """`places` is where the target is and, if it was renamed, where Undo will move it."""
        return {
            "app": self.reader.client.url,
            "method": back.method,
            "path": back.path,
            "query": back.query,
            "body": back.body,
            "places": places,
            "fields": fields,
            "changed": [],
            "digest": digest(pick(state, fields)),
        }

    def _prepare(self, token: JsonObject) -> tuple[Request, Request]:
        """The request that goes back, and the read of its target, as they are classified now."""
        catalog, url, target = self.reader.catalog, self.reader.client.url, token["places"][0]
        if (app := token.get("app", "another app")) != url:
            raise Conflict(f"That was done in {app}, and Cognix is now on {url}.")
        back = catalog.prepare(token["method"], token["path"], token["query"], token["body"])
        if not (read := targets.reader(catalog, back, target)):
            raise Refused(f"Undo must read {target} first, and that is no longer class 0.")
        return back, read

    async def _check_creation(self, token: JsonObject, back: Request, thing: Thing) -> list[str]:
        """Raise `Conflict` if the thing is not as it was made. Gives what could not be checked."""
        doubts, has_baseline = [], "listed" in token
        if digest(thing.steady) != token["digest"]:
            if has_baseline:
                moved = [
                    name for name, it in _marks(thing.steady).items() if it not in token["marks"]
                ]
                what = f" ({some(moved)})" if moved else ""
                raise Conflict(
                    f"{back.path} has changed since{what}, and Undo would delete that too."
                )
            doubts.append(_UNCHECKED)
        reads, unread = targets.lists_under(self.reader.catalog, back)
        grown = []
        for path, listed in (await self.reader.peek_all(reads)).items():
            if not listed:
                unread.append(path)
            elif listed.steady and _mark(path, listed.steady) not in token.get("listed", ()):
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
        return [name for name, value in current.items() if _is_filled(value) and name not in known]

    async def _delete(self, back: Request, read: Request) -> None:
        reply = await self.reader.client.send(back)
        if odd := answers.objection(back, reply):
            now = await self.reader.peek(read)
            if not now or now.whole is not None:
                raise OutcomeUnknown(f"The app answered {back} with {odd}.")

    async def _not_back(self, back: Request, token: JsonObject) -> list[str] | None:
        """The changed fields that lack their old values. None if the target cannot be read."""
        for path in token["places"]:
            thing = await self.reader.peek(targets.reader(self.reader.catalog, back, path))
            if thing and thing.whole is not None:
                return differing(back.body, thing.whole, token["changed"])
        return None


def _mark(name: str, value: Json) -> str:
    return digest([name, value])[:12]


def _marks(thing: Json) -> dict[str, str]:
    """A short digest of each field, so that a refusal can name those that moved."""
    return {name: _mark(name, value) for name, value in mapping(thing).items()}


def some(names: Sequence[str]) -> str:
    more = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {more} more" if more > 0 else "")


def _is_filled(value: Json) -> bool:
    return value not in (None, "", [], {})


def _as_left(sent: Json, replied: Json, read: Json) -> Json:
    """The thing as the edit left it. Where the reply confirms a value and the read that followed
    has another, someone may have been quicker than that read, so the reply counts."""
    if not all(isinstance(it, dict) for it in (sent, replied, read)):
        return read
    confirmed = [name for name in sent if name in read and name in replied]
    return read | {name: sent[name] for name in confirmed if replied[name] == sent[name]}


def _with_new_versions(old: Json, sent: Json, now: Json) -> Json:
    """A field that was sent unchanged and still moved is a version: the app wants the latest."""
    if not all(isinstance(it, dict) for it in (old, sent, now)):
        return old
    moved = {name: now[name] for name in sent if name in now and sent[name] == old.get(name)}
    return old if is_hidden(moved) else old | moved


def _progress(changed: list[str], left: list[str] | None) -> str:
    if not left:
        return "It is already back as it was."
    if not (back := [name for name in changed if name not in left]):
        return f"The app accepted the call but did not put back {', '.join(left)}."
    return (
        f"Only part is back as it was: {', '.join(back)}, but not {', '.join(left)}. "
        "Change the rest in the app."
    )


def _check_remade(back: Request, reply: Reply) -> None:
    """Not a `ToolError`: that would leave Undo on offer, and a second one would make a copy."""
    if odd := answers.objection(back, reply):
        raise OutcomeUnknown(f"The app answered {back} with {odd}.")
    made = reply.value()
    if isinstance(back.body, dict) and isinstance(made, dict):
        shown = [name for name in back.body if name in made]
        if lost := differing(back.body, made, shown):
            raise OutcomeUnknown(f"The app took {back}, but not the old {', '.join(lost)}.")
