"""A change from card to Undo: read first, send, and remember the way back."""

import re
from textwrap import shorten
from urllib.parse import urlsplit

from attrs import evolve, frozen

from cognix.plugin import Conflict, Json, JsonObject, OutcomeUnknown, Preview, Refused, ToolError

from .client import Client
from .comparing import differing, digest, essence, is_hidden, pick, steady
from .inverse import (
    changed_fields,
    created_paths,
    inverse,
    item_reader,
    promises_removal,
    reader,
    renamed_paths,
)
from .request import Catalog, Request
from .transport import Reply

_SENTENCE_END = re.compile(r"(?<=[^.\s]{2})[.!?]\s|\.$")
_EDITS = ("PUT", "PATCH", "DELETE")


@frozen
class Changes:
    catalog: Catalog
    client: Client

    async def preview(self, request: Request) -> Preview:
        title = _title(request, self.client.url)
        basis = {"app": self.client.url, "item": await self._item(request)}
        read = reader(self.catalog, request) if request.method in _EDITS else None
        if read is None:
            reversible = promises_removal(self.catalog, request)
            return Preview(title=title, after=request.body, basis=basis, reversible=reversible)
        current = await self._read(read)
        if current is None and request.method != "PUT":
            raise ToolError(f"There is nothing at {request.path}, so {request} was not sent.")
        before = pick(current, changed_fields(request, current))
        return Preview(
            title=title,
            before=before,
            after=None if request.method == "DELETE" else request.body,
            basis=basis,
            reversible=inverse(self.catalog, request, before) is not None,
        )

    async def way_back(self, request: Request, before: Json, reply: Reply) -> JsonObject | None:
        """What `undo` needs for a change that was just made. It never raises `ToolError`."""
        if request.method == "POST":
            return await self._way_to_remove(request, reply)
        if request.method not in _EDITS or not (back := inverse(self.catalog, request, before)):
            return None
        if request.method == "DELETE":
            return self._token(back, [request.path], None, None)
        names = changed_fields(request, before)
        for path in request.path, *renamed_paths(request, before):
            if (current := await self._peek(request, path)) is not None:
                body = _with_new_versions(back.body, request.body, current)
                places = list(dict.fromkeys([path, request.path]))
                return self._token(evolve(back, path=path, body=body), places, names, current)
        return self._token(back, [request.path], names, request.body)

    async def undo(self, token: JsonObject) -> None:
        if (app := token.get("app", "another app")) != self.client.url:
            raise Conflict(f"That was done in {app}, and Cognix is now on {self.client.url}.")
        back = self.catalog.prepare(token["method"], token["path"], token["query"], token["body"])
        target, changed = token["places"][0], token["changed"]
        if not (read := reader(self.catalog, back, target)):
            raise Refused(f"Undo must read {target} first, and that is no longer class 0.")
        if changed and (left := await self._not_back(back, token)) not in (None, changed):
            raise Conflict(_progress(changed, left))  # as after an Undo that half worked
        current = await self._read(read)
        if digest(pick(current, token["fields"])) != token["digest"]:
            raise Conflict(f"{target} has changed since, so Undo would overwrite that.")
        reply = await self.client.send(back)
        if current is None:
            _check_remade(back, reply)
        if changed and (left := await self._not_back(back, token)) != []:
            if left is None:
                raise OutcomeUnknown(f"The app accepted {back}, but the result could not be read.")
            raise ToolError(_progress(changed, left))

    def _token(
        self, back: Request, places: list[str], fields: list[str] | None, state: Json
    ) -> JsonObject:
        """`places` is where the target is and, if it was renamed, where Undo will move it."""
        is_edit = state is not None and back.body is not None
        return {
            "app": self.client.url,
            "method": back.method,
            "path": back.path,
            "query": back.query,
            "body": back.body,
            "places": places,
            "fields": fields,
            "changed": differing(back.body, state, fields) if is_edit else [],
            "digest": digest(pick(state, fields)),
        }

    async def _not_back(self, back: Request, token: JsonObject) -> list[str] | None:
        """The changed fields that lack their old values. None if the target cannot be read."""
        for path in token["places"]:
            if (current := await self._peek(back, path)) is not None:
                return differing(back.body, current, token["changed"])
        return None

    async def _item(self, request: Request) -> Json:
        if not (read := item_reader(self.catalog, request)):
            return None
        first, second = [steady(await self._peek(read, read.path)) for _ in range(2)]
        return essence(first, second)

    async def _way_to_remove(self, request: Request, reply: Reply) -> JsonObject | None:
        for path in created_paths(self.catalog, request, reply):
            back = self.catalog.offer("DELETE", path)
            current = await self._peek(back, path) if back else None
            if back and _is_same_thing(current, reply.value() or request.body):
                return self._token(back, [path], None, current)
        return None

    async def _read(self, read: Request) -> Json:
        """The target as it is now: None if there is none, and `{}` if it has no content."""
        reply = await self.client.send(read, missing_ok=True)
        if not reply.complete:
            raise ToolError(f"{read.path} is too large to compare, so it was left alone.")
        if not reply.ok:
            return None
        return {} if (value := reply.value()) is None else value

    async def _peek(self, request: Request, path: str) -> Json:
        """A read whose failure must not make the change fail, or look as if it had."""
        read = reader(self.catalog, request, path)
        try:
            return await self._read(read) if read else None
        except ToolError:
            return None


def _title(request: Request, url: str) -> str:
    call = f"{request} on {urlsplit(url).netloc}"
    sentence = _SENTENCE_END.split(request.operation.summary[:400])[0]
    return f"{call}: {shorten(sentence, 100, placeholder='…')}" if sentence else call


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
    made = reply.value()
    if isinstance(back.body, dict) and isinstance(made, dict):
        shown = [name for name in back.body if name in made]
        if lost := differing(back.body, made, shown):
            raise OutcomeUnknown(f"The app took {back}, but not the old {', '.join(lost)}.")


def _with_new_versions(old: Json, sent: Json, now: Json) -> Json:
    """A field that was sent unchanged and still moved is a version: the app wants the latest."""
    if not all(isinstance(it, dict) for it in (old, sent, now)):
        return old
    moved = {name: now[name] for name in sent if name in now and sent[name] == old.get(name)}
    return old if is_hidden(moved) else old | moved


def _is_same_thing(found: Json, made: Json) -> bool:
    """An id in a reply need not be the one that paths use, and Undo must not delete another."""
    if not (isinstance(found, dict) and isinstance(made, dict)):
        return False
    shared = [name for name in steady(made) if name in found and type(made[name]) in (str, int)]
    return bool(shared) and all(found[name] == made[name] for name in shared)
