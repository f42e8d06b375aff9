"""The `api` family: the long tail of the daemon's API."""

from cognix.plugin import Call, JsonObject, Result, Risk, Tool, ToolFamily, parameters

from .changes import Changes, Intent

_DETAILED, _LISTED = 5, 10


def api_family(changes: Changes) -> ToolFamily:
    async def search(call: Call) -> Result:
        from ..openapi.host import describe

        operations = await changes.source.current()
        found = operations.index.search(call.arguments["query"], _LISTED)
        if not found:
            return Result("No operation matches. Try other words for the thing.", "no results")
        results = [
            describe(operation, operations.own_rule(operation), rank < _DETAILED)
            for rank, operation in enumerate(found)
        ]
        return Result(results, f"{len(found)} result{'s' * (len(found) > 1)}")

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
