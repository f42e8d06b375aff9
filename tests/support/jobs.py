"""A tool that makes the calls it is given, as a script does, with no interpreter or thread."""

import contextlib

from cognix.plugin import Result, Risk, Tool, ToolError, ToolFamily, hookimpl, parameters


async def _run(call):
    found = []
    for tool, arguments in call.arguments["calls"]:
        with contextlib.suppress(ToolError):  # as a script may
            found.append(await call.gateway.call(tool, arguments))
    return Result(found)


@hookimpl
def cognix_tool_families():
    job = Tool(
        name="job",
        description="Make these calls.",
        parameters=parameters(calls={"type": "array"}),
        risk=Risk.READ,
        run=_run,
        plans=["peek", "dim", "order", "demolish"],
    )
    return [ToolFamily("jobs", [job])]


def setting(*keys, tool="dim", value=1):
    return [[tool, {"key": key, "value": value}] for key in keys]
