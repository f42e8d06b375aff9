"""The host, and its two tools."""

import contextlib
from datetime import UTC, datetime
from urllib.parse import urlsplit

import trio
from attrs import frozen

from cognix.plugin import (
    Call,
    ConfigError,
    Host,
    HostConfig,
    Json,
    JsonObject,
    OutcomeUnknown,
    Preview,
    Result,
    Risk,
    Tool,
    ToolError,
    ToolFamily,
    off_the_loop,
    parameters,
)

from . import auth, replies
from .changes import Changes
from .reading import Reader
from .results import search_result
from .source import Api, Source
from .spec import METHODS
from .transport import exchange
from .undo import Undo
from .watch import value_kind


def open_host(config: HostConfig) -> Host:
    tools = _Tools(Source(config))
    with contextlib.suppress(ConfigError):  # reported by the first call, and by the doctor
        auth.read_token(config.token_file)
    search = Tool(
        name="api_search",
        description="Find operations of the app's API by what they do. Use it before api_call.",
        parameters=parameters(query={"type": "string", "maxLength": 500}),
        risk=Risk.READ,
        run=tools.search,
    )
    call = Tool(
        name="api_call",
        description="Call the app's API. The path is concrete, such as /notes/4, with no query.",
        parameters=parameters(
            method={"type": "string", "enum": list(METHODS)},
            path={"type": "string"},
            query={"type": "object"},
            body={"description": "A JSON value, most often an object"},
            optional=("query", "body"),
        ),
        risk=tools.risk,
        run=tools.call,
        preview=tools.preview,
        undo=tools.undo,
        preview_undo=tools.preview_undo,
    )
    return Host(
        title=f"the app at {urlsplit(tools.source.url).netloc}",
        families=[ToolFamily("api", [search, call])],
        problems=lambda: trio.run(_problems, config),
        watch_kinds=[value_kind(tools.api)],
        secrets=[config.token_file] if config.token_file else [],
    )


@frozen
class _Tools:
    source: Source

    async def search(self, call: Call) -> Result:
        api = await self.api()
        return search_result(api.index, call.arguments["query"], api.catalog.classes.rules.get)

    async def risk(self, arguments: JsonObject) -> Risk:
        return (await self.api()).catalog.prepare(**arguments).risk

    async def preview(self, arguments: JsonObject) -> Preview:
        reader = await self._reader()
        return await Changes(reader).preview(reader.catalog.prepare(**arguments))

    async def call(self, call: Call) -> Result:
        reader = await self._reader()
        request = reader.catalog.prepare(**call.arguments)
        sent_at = datetime.now(UTC)
        reply = await reader.client.send(request)
        hide = reader.hidden_fields(request)
        content = await off_the_loop(len(reply.data), replies.present, request, reply, hide)
        if request.risk is Risk.READ:
            return Result(content, replies.summary(reply))
        found = await Changes(reader).check(request, call.before, reply, sent_at)
        if found.undo is None:
            content["undo"] = "There is no Undo for this change. Tell the owner so."
        summary = replies.summary(reply)
        return Result(content, summary, undo=found.undo, note=found.note)

    async def preview_undo(self, token: Json) -> Preview | None:
        return await Undo(await self._reader()).preview(token)

    async def undo(self, token: Json) -> None:
        await Undo(await self._reader()).undo(token)

    async def _reader(self) -> Reader:
        api = await self.api()
        return Reader(api.catalog, api.client)

    async def api(self) -> Api:
        try:
            return await self.source.current()
        except ConfigError as error:
            raise ToolError(
                f"The app's API is closed until the owner fixes this. {error}"
            ) from None


async def _problems(config: HostConfig) -> list[str]:
    try:
        api = await Source(config).current()
        signed_in = auth.credential(config.token_file, api.client.scheme)
    except ConfigError as error:
        return [str(error)]
    classes, operations = api.catalog.classes, api.catalog.spec.operations
    problems = list(classes.warnings)
    if closed := len(operations) - len(classes.rules):
        problems.append(
            f"{closed} of {len(operations)} operations have no class and are refused. "
            "`cognix classes check` lists them."
        )
    if config.token_file and not signed_in and (config.auth or api.catalog.spec.security):
        problems.append(f"{config.token_file} holds no token. Save the app's token in it.")
    try:
        await exchange("HEAD", api.client.url, {})
    except (ToolError, OutcomeUnknown) as error:
        problems.append(f"{error} Start the app, or correct [host] url in config.toml.")
    return problems
