"""The host, and its two tools."""

import contextlib
from textwrap import shorten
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
    Preview,
    Result,
    Risk,
    Tool,
    ToolError,
    ToolFamily,
    parameters,
)

from . import auth, replies, schema
from .changes import Changes
from .classes import Rule
from .source import Api, Source
from .spec import METHODS, Operation
from .transport import OutcomeUnknown, exchange
from .watch import value_kind

_DETAILED, _LISTED = 5, 10
_FATES = ("0: reads", "1: runs, with Undo", "2: the owner confirms", "3: always refused")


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
        found = api.index.search(call.arguments["query"], _LISTED)
        if not found:
            return Result("No operation matches. Try other words for the thing.", "no results")
        rules = api.catalog.classes.rules
        results = [describe(it, rules.get(it), rank < _DETAILED) for rank, it in enumerate(found)]
        return Result(results, f"{len(found)} result{'s' * (len(found) > 1)}")

    async def risk(self, arguments: JsonObject) -> Risk:
        return (await self.api()).catalog.prepare(**arguments).risk

    async def preview(self, arguments: JsonObject) -> Preview:
        api = await self.api()
        return await Changes(api.catalog, api.client).preview(api.catalog.prepare(**arguments))

    async def call(self, call: Call) -> Result:
        api = await self.api()
        request = api.catalog.prepare(**call.arguments)
        reply = await api.client.send(request)
        content, undo = replies.present(request, reply), None
        if request.risk is not Risk.READ:
            undo = await Changes(api.catalog, api.client).way_back(request, call.before, reply)
            if undo is None:
                content["undo"] = "There is no Undo for this change. Tell the owner so."
        return Result(content, replies.summary(reply), undo=undo)

    async def undo(self, token: Json) -> None:
        api = await self.api()
        await Changes(api.catalog, api.client).undo(token)

    async def api(self) -> Api:
        try:
            return await self.source.current()
        except ConfigError as error:
            raise ToolError(
                f"The app's API is closed until the owner fixes this. {error}"
            ) from None


def describe(operation: Operation, rule: Rule | None, detailed: bool) -> JsonObject:
    about = operation.summary or operation.description or operation.name
    entry: JsonObject = {
        "method": operation.method,
        "path": operation.path,
        "summary": shorten(about[:400], 200, placeholder="…"),
        "class": _FATES[rule.risk] if rule else "none: always refused",
    }
    if detailed and rule and rule.risk is not Risk.NEVER:
        entry["class_with_field"] = {it.name: int(it.risk) for it in rule.fields}
        entry["query"] = {
            name + "*" * it.required: _with_hint(schema.outline(it.schema, 1), it.description)
            for name, it in operation.query.items()
        }
        entry["body"] = operation.body and schema.outline(operation.body.schema)
    entry["deprecated"] = operation.deprecated
    return {name: value for name, value in entry.items() if value}


def _with_hint(sketch: Json, description: str) -> Json:
    if description and isinstance(sketch, str):
        return f"{sketch} ({shorten(description[:200], 80, placeholder='…')})"
    return sketch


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
    if config.token_file and not signed_in:
        problems.append(f"{config.token_file} holds no token. Save the app's token in it.")
    try:
        await exchange("HEAD", api.client.url, {})
    except (ToolError, OutcomeUnknown) as error:
        problems.append(f"{error} Start the app, or correct [host] url in config.toml.")
    return problems
