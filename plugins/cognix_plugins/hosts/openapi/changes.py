"""A change from card to Undo: read first, send, and remember the way back."""

from attrs import evolve, frozen

from cognix.plugin import Conflict, Json, JsonObject, Preview, Refused, ToolError

from .client import Client
from .inverse import changed_fields, created_paths, inverse, reader, remover, renamed_paths
from .request import Catalog, Request
from .state import digest, is_hidden, pick, steady
from .transport import Reply

_EDITS = ("PUT", "PATCH", "DELETE")


@frozen
class Changes:
    catalog: Catalog
    client: Client

    async def preview(self, request: Request) -> Preview:
        summary = request.operation.summary.rstrip(".")
        title = f"{summary}: {request}" if summary else str(request)
        read = reader(self.catalog, request) if request.method in _EDITS else None
        if read is None:
            creates = request.method == "POST" and remover(self.catalog, request) is not None
            return Preview(title=title, after=request.body, reversible=creates)
        current = await self._read(read)
        if current is None and request.method != "PUT":
            raise ToolError(f"There is nothing at {request.path}, so {request} was not sent.")
        before = pick(current, changed_fields(request, current))
        return Preview(
            title=title,
            before=before,
            after=None if request.method == "DELETE" else request.body,
            reversible=inverse(self.catalog, request, before) is not None,
        )

    async def way_back(self, request: Request, before: Json, reply: Reply) -> JsonObject | None:
        """What `undo` needs for a change that was just made. It never raises `ToolError`."""
        if request.method == "POST":
            return await self._way_to_remove(request, reply)
        if request.method not in _EDITS or not (back := inverse(self.catalog, request, before)):
            return None
        if request.method == "DELETE":
            return _token(back, request.path, None, None)
        names = changed_fields(request, before)
        for path in request.path, *renamed_paths(request, before):
            if (current := await self._peek(request, path)) is not None:
                body = _with_new_versions(back.body, request.body, current)
                return _token(evolve(back, path=path, body=body), path, names, current)
        return _token(back, request.path, names, request.body)

    async def undo(self, token: JsonObject) -> None:
        back = self.catalog.prepare(token["method"], token["path"], token["query"], token["body"])
        if not (read := reader(self.catalog, back, token["target"])):
            raise Refused(f"Undo must read {token['target']} first, and that is no longer class 0.")
        if digest(pick(await self._read(read), token["fields"])) != token["digest"]:
            raise Conflict(f"{token['target']} has changed since, so Undo would overwrite that.")
        await self.client.send(back)
        if token["fields"] and back.body is not None:
            now = pick(await self._peek(back, back.path), token["fields"])
            if digest(now) == token["digest"] != digest(back.body):
                raise ToolError(f"The app accepted {back} but kept the new values.")

    async def _way_to_remove(self, request: Request, reply: Reply) -> JsonObject | None:
        for path in created_paths(self.catalog, request, reply):
            back = self.catalog.offer("DELETE", path)
            current = await self._peek(back, path) if back else None
            if back and _is_same_thing(current, reply.value() or request.body):
                return _token(back, path, None, current)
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
        """Read after a change, when a failure must not make the change look as if it failed."""
        read = reader(self.catalog, request, path)
        try:
            return await self._read(read) if read else None
        except ToolError:
            return None


def _token(back: Request, target: str, fields: list[str] | None, state: Json) -> JsonObject:
    return {
        "method": back.method,
        "path": back.path,
        "query": back.query,
        "body": back.body,
        "target": target,
        "fields": fields,
        "digest": digest(pick(state, fields)),
    }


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
