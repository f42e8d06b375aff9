"""The tools that call an app's API, for every host that has one. They load it at first use."""

from collections.abc import Awaitable, Callable

from cognix.plugin import Call, JsonObject, Preview, Result, Risk, Tool, ToolFamily, parameters

from .intent import Intent
from .source import Source


def calling_tool(
    source: Source,
    name: str,
    description: str,
    parameters: JsonObject,
    intent: Callable[[JsonObject], Awaitable[Intent]],
) -> Tool:
    """A tool that makes the calls which `intent` reads from its arguments."""

    async def risk(arguments: JsonObject) -> Risk:
        return max(it.risk for it in (await source.current()).prepare(await intent(arguments)))

    async def preview(arguments: JsonObject) -> Preview:
        return await (await source.current()).preview(await intent(arguments))

    async def run(call: Call) -> Result:
        return await (await source.current()).run(await intent(call.arguments), call)

    async def preview_undo(token: JsonObject) -> Preview | None:
        return await (await source.current()).preview_undo(token)

    async def undo(token: JsonObject) -> None:
        await (await source.current()).undo(token)

    return Tool(
        name=name,
        description=description,
        parameters=parameters,
        risk=risk,
        preview=preview,
        run=run,
        undo=undo,
        preview_undo=preview_undo,
    )


def api_family(source: Source, app: str, how_to_call: str, body: JsonObject) -> ToolFamily:
    """`api_search` and `api_call`, which cover the whole API of `app`."""

    async def search(call: Call) -> Result:
        return await (await source.current()).search(call.arguments["query"])

    async def as_given(arguments: JsonObject) -> Intent:
        return Intent(arguments)

    search_tool = Tool(
        name="api_search",
        description=f"Find operations of {app}'s API by what they do. Use it before api_call.",
        parameters=parameters(query={"type": "string", "maxLength": 500}),
        risk=Risk.READ,
        run=search,
        describes_host=True,
    )
    arguments = parameters(
        method={"type": "string", "enum": ["GET", "POST", "PUT", "PATCH", "DELETE"]},
        path={"type": "string"},
        query={"type": "object"},
        body=body,
        optional=("query", "body"),
    )
    call_tool = calling_tool(source, "api_call", how_to_call, arguments, as_given)
    return ToolFamily("api", [search_tool, call_tool])
