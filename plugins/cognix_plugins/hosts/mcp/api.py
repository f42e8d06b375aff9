"""Calls a server's tools. The protocol names no target and no way back, so there is no Undo."""

import hashlib
import json
from collections.abc import Sequence

from attrs import evolve, frozen

from cognix.plugin import (
    Call,
    FileData,
    HostConfig,
    Json,
    JsonObject,
    OutcomeUnknown,
    Preview,
    Refused,
    Result,
    Risk,
    Thing,
    ToolError,
    off_the_loop,
    split_words,
)

from ..openapi.api import Api
from ..openapi.calls import replies
from ..openapi.calls.replies import Read
from ..openapi.calls.request import Request
from ..openapi.calls.transport import Reply
from ..openapi.intent import Intent
from ..openapi.spec.document import mapping, sequence
from ..openapi.tables import MAIN
from . import drafting, results
from .catalog import Offer
from .options import identity
from .server import Server

_NAMED = 40
_NAMING = ("id", "key", "name", "number", "path", "source", "destination", "uri", "url")
_UNWATCHED = "Cognix cannot see what this tool will touch."


@frozen(slots=False)
class _WithFiles(Reply):
    files: Sequence[FileData]


class McpApi(Api):
    def __init__(self, config: HostConfig, server: Server, offer: Offer) -> None:
        super().__init__(offer.for_brain)
        self.offer, self._config, self._server = offer, config, server

    async def search(self, query: str) -> Result:
        """A server has few words to match, so a miss gives the names of its tools."""
        found = await super().search(query)
        paths = [it.path for it in self.catalog.spec.operations]
        if found.summary != "no results" or not paths:
            return found
        note = f"No tool matches. It has {len(paths)}: search for one by its name."
        return evolve(found, content=[{"note": note, "paths": paths[:_NAMED]}])

    def prepare(self, intent: Intent) -> list[Request]:
        body = intent.call.get("body")
        call: JsonObject = intent.call | {"body": {} if body is None else body}
        try:
            [request] = super().prepare(evolve(intent, call=call))
        except Refused as refusal:
            if refusal.screen and refusal.screen.name == "app":  # a server has no page
                raise Refused(str(refusal)) from None
            raise
        if not isinstance(request.body, dict):
            raise ToolError(f"{request.operation} was not called. body: give an object.")
        return [request]

    async def send(self, request: Request) -> Reply:
        name = request.operation.name
        try:
            result = await self._server.call(name, self.offer.tools[name], request.body or {})
            reply = await off_the_loop(len(str(result)), results.reply_of, result)
            if result.get("isError"):
                said = replies.excerpt(reply, self._hidden(request))
                raise OutcomeUnknown(f"{name} answered: “{said}”.", answered=True)
        except OutcomeUnknown as error:
            if request.risk is Risk.READ:
                raise ToolError(str(error)) from None
            raise
        if request.risk is not Risk.READ or self._hidden(request):  # a blob may be what is hidden
            return reply
        files = await off_the_loop(len(str(result)), results.files_of, result, name)
        return _WithFiles(200, reply.headers, reply.data, reply.complete, files) if files else reply

    def present(self, request: Request, reply: Reply) -> JsonObject:
        return replies.present(request, reply, self._hidden(request))

    async def result(self, request: Request, reply: Reply, read: Read | None = None) -> Result:
        result = await super().result(request, reply, read)
        if isinstance(reply, _WithFiles):
            result = evolve(result, files=reply.files)
        return result if isinstance(reply.value(), list) else evolve(result, summary="answered")

    async def preview(self, intent: Intent) -> Preview:
        [request], config = self.prepare(intent), self._config
        name = request.operation.name
        tool = self.offer.tools[name]
        place = config.title or ("the MCP server" if config.name == MAIN else config.name)
        self._server.distrust_list()
        return Preview(
            title=f"Run {request.path[1:]} in {place}",
            thing=_thing(tool, request.body),
            after=request.body,
            basis={
                "server": [identity(config), str(config.options.cwd)],
                "tool": _digest(tool),
                "env": _digest(config.options.env),
            },
            deletes=drafting.may_delete(request.operation, tool),
            reversible=False,
            note=_UNWATCHED,
        )

    async def change(self, intent: Intent, asked: Call) -> Result:
        [request] = self.prepare(intent)
        return await self.result(request, await self.send(request))

    async def preview_undo(self, token: JsonObject) -> Preview | None:
        return None

    async def undo(self, token: JsonObject) -> None:
        raise ToolError("A call to an MCP server cannot be undone.")

    def _hidden(self, request: Request) -> list[str]:
        return list(self.catalog.classes.rules[request.operation].hide)


def _thing(tool: JsonObject, arguments: Json) -> Thing | None:
    """By required arguments only, since a tool may ignore any other."""
    required = sequence(mapping(tool.get("inputSchema")).get("required"))
    names = [
        f"{' '.join(words)} {value}"
        for name, value in mapping(arguments).items()
        if name in required and type(value) in (str, int)
        if (words := split_words(name)) and words[-1] in _NAMING
    ]
    return Thing(", ".join(names)) if names else None


def _digest(value: JsonObject) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
