"""The tool behind each step of an agent's edits. It replaces only the version that it expects."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import trio

from cognix._mail.gate import FILE_TOOL
from cognix.plugin import (
    Call,
    Conflict,
    JsonObject,
    Preview,
    Result,
    Risk,
    Tool,
    ToolError,
)

from .versions import Versions, version_of


def file_tool(versions: Versions) -> Tool:
    def replace(change: JsonObject, old: str | None, new: str | None) -> None:
        path = Path(change["path"])
        with _plain_errors():
            if (now := version_of(path)) not in (old, new):
                raise Conflict("It has been changed since, so it is kept as it is.")
            if now != new:
                versions.put(path, new, change["folders"])

    async def preview(change: JsonObject) -> Preview:
        with _plain_errors():
            now = await trio.to_thread.run_sync(version_of, Path(change["path"]))
        return Preview(title="", basis=now)

    async def run(call: Call) -> Result:
        change = call.arguments
        await trio.to_thread.run_sync(replace, change, change["old"], change["new"])
        return Result(None, undo=change, subject={})

    async def undo(change: JsonObject) -> None:
        await trio.to_thread.run_sync(replace, change, change["new"], change["old"])

    return Tool(
        name=FILE_TOOL,
        description="",
        parameters={"type": "object"},
        risk=Risk.CONSEQUENTIAL,
        preview=preview,
        run=run,
        undo=undo,
    )


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    """A file is replaced in one step, so after an error it is as it was."""
    try:
        yield
    except OSError as error:
        raise ToolError(f"{error.strerror}.") from None
