"""What a script can call, and what the brain gets of it."""

import trio
from attrs import Factory, define

from cognix.plugin import (
    Extent,
    FileData,
    Gateway,
    Json,
    JsonObject,
    Result,
    ToolError,
)

from .interpreter import interpret
from .tables import as_file
from .values import Budget

MAX_CODE = 100_000
MAX_OUTPUT = 20_000
MAX_SENT = 32 * 2**20
"""Characters in the arguments of all its calls together."""


async def run(code: str, gateway: Gateway) -> Result:
    if len(code) > MAX_CODE:
        raise ToolError(f"The script is over {MAX_CODE:,} characters. Read data with api().")
    doors = _Doors(gateway, Budget(MAX_SENT, "The script's calls are", "Do the job in parts."))
    functions = {name: getattr(doors, name) for name in ("api", "pages", "read", "save")}
    value, printed = await interpret(code, functions, MAX_OUTPUT)
    advice = "Give counts, or only the fields that you need."
    shown = Budget(MAX_OUTPUT - len(printed), "Its value is", advice).shown(value)
    if printed:
        shown = printed if value is None else {"printed": printed, "value": shown}
    return Result(shown, files=list(doors.files.values()))


@define
class _Doors:
    _gateway: Gateway
    _budget: Budget
    files: dict[str, FileData] = Factory(dict)

    async def api(
        self,
        method: str,
        path: str,
        query: Json = None,
        body: Json = None,
        host: str | None = None,
        headers: Json = None,
        files: Json = None,
    ) -> Json:
        given = {"query": query, "body": body, "host": host, "headers": headers, "files": files}
        return await self._call({"method": method, "path": path, **given}, "whole")

    async def pages(
        self, path: str, query: Json = None, host: str | None = None, body: Json = None
    ) -> Json:
        method = "GET" if body is None else "POST"
        given = {"method": method, "path": path, "query": query, "body": body, "host": host}
        return await self._call(given, "pages")

    async def read(self, file_id: str) -> Json:
        return await self._gateway.call("thread_read", self._budget.exact({"id": file_id}))

    async def save(self, name: str, content: Json) -> None:
        def convert() -> FileData:
            return as_file(str(self._budget.exact(name)), self._budget.shown(content))

        file = await trio.to_thread.run_sync(convert, abandon_on_cancel=True)
        self.files[file.name] = file

    async def _call(self, given: JsonObject, extent: Extent) -> Json:
        arguments = {name: value for name, value in given.items() if value is not None}
        return await self._gateway.call("api_call", self._budget.exact(arguments), extent)
