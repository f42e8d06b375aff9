"""The `api` family: the long tail of the daemon's API."""

from cognix.plugin import Call, JsonObject, Result, Risk, Tool, ToolFamily, parameters

from .changes import Changes, Intent


def api_family(changes: Changes) -> ToolFamily:
    async def search(call: Call) -> Result:
        from ..openapi.results import search_result

        operations = await changes.source.current()
        return search_result(operations.index, call.arguments["query"], operations.own_rule)

    async def as_given(arguments: JsonObject) -> Intent:
        return Intent(arguments)

    search_tool = Tool(
        name="api_search",
        description="Find operations of PiCode's API by what they do. Use it before api_call.",
        parameters=parameters(query={"type": "string", "maxLength": 500}),
        risk=Risk.READ,
        run=search,
    )
    call_tool = changes.tool(
        "api_call",
        "Call PiCode's API, if no other tool fits. The path is concrete, such as /api/pins/a1.",
        parameters(
            method={"type": "string", "enum": ["GET", "POST", "PUT", "PATCH", "DELETE"]},
            path={"type": "string"},
            query={"type": "object"},
            body={"type": "object"},
            optional=("query", "body"),
        ),
        as_given,
    )
    return ToolFamily("api", [search_tool, call_tool])
