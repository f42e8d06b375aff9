"""The `scripts` family: a short Python script, so that a whole job takes one request."""

import importlib

from cognix.plugin import Call, Result, Risk, Tool, ToolFamily, hookimpl, parameters

_DESCRIPTION = """\
Run Python (re, json, base64, datetime, collections) on the app's API, and get its last \
expression. Use it to count, filter or join, and for several changes.
api(method, path, query=None, body=None, host=None, files=None): a read's whole body. A change \
gives None and joins one plan, which the owner confirms.
pages(path, query=None, host=None, body=None): every item of a paged list.
read(file_id): its text. save(name, text or rows): gives the owner a file, such as a .csv."""


@hookimpl
def cognix_tool_families() -> list[ToolFamily]:
    tool = Tool(
        name="script_run",
        description=_DESCRIPTION,
        parameters=parameters(code={"type": "string"}),
        risk=Risk.READ,
        run=_run,
        plans=["api_call", "thread_read"],
    )
    return [ToolFamily("scripts", [tool])]


async def _run(call: Call) -> Result:
    import trio

    await trio.to_thread.run_sync(importlib.import_module, f"{__name__}.script")
    from .script import run

    assert call.gateway
    return await run(call.arguments["code"], call.gateway)
