"""The tools that call an app's API, for every host that has one. They load it at first use."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import trio
from attrs import evolve

from cognix.plugin import (
    Call,
    Json,
    JsonObject,
    Preview,
    Result,
    Risk,
    Screen,
    Tool,
    ToolError,
    ToolFamily,
    parameters,
)

from .intent import Intent
from .source import Source

if TYPE_CHECKING:
    from .api import Api

_PROBABLY_READS = "This probably only reads. If so, say that once under Apps, and it will not ask."
_HOW_TO_CALL = (
    "Call the app's API. The path is concrete, such as /notes/4, with no query. "
    "Write a / in a value as %2F."
)


async def sends_nothing(arguments: JsonObject) -> bool:
    """`Tool.sends_text` for a read whose arguments never leave Cognix."""
    return False


def calling_tool(
    source: Source,
    name: str,
    description: str,
    parameters: JsonObject,
    intent: Callable[[JsonObject], Awaitable[Intent]],
) -> Tool:
    """A tool that makes the calls which `intent` reads from its arguments."""

    async def risk(arguments: JsonObject) -> Risk:
        requests = (await source.current()).prepare(await intent(arguments))
        return max(Risk.CONSEQUENTIAL if it.files else it.risk for it in requests)

    async def sends_text(arguments: JsonObject) -> bool:
        api = await source.current()
        return any(map(api.catalog.holds_text, api.prepare(await intent(arguments))))

    async def preview(arguments: JsonObject) -> Preview:
        api, wanted = await source.current(), await intent(arguments)
        card = await api.card(wanted)
        link = await trio.to_thread.run_sync(_way_to_lower, source, api, wanted)
        return evolve(card, link=link, note=f"{_PROBABLY_READS} {card.note}") if link else card

    async def run(call: Call) -> Result:
        return await (await source.current()).run(await intent(call.arguments), call)

    async def preview_undo(token: JsonObject) -> Preview | None:
        api = await source.current()
        with api.undoing(token):
            return await api.preview_undo(token)

    async def undo(token: JsonObject) -> None:
        api = await source.current()
        with api.undoing(token):
            await api.undo(token)

    return Tool(
        name=name,
        description=description,
        parameters=parameters,
        risk=risk,
        preview=preview,
        run=run,
        undo=undo,
        preview_undo=preview_undo,
        sends_text=sends_text,
    )


def _way_to_lower(source: Source, api: "Api", intent: Intent) -> Screen | None:
    from .editing import apps_screen, probably_reads

    operation = api.prepare(intent)[0].operation
    return apps_screen(source.host, operation) if probably_reads(api.catalog, operation) else None


def _stored(source: Source, file_id: Json) -> tuple[str, str, bytes]:
    """Only a stored file can be sent, so a brain can name no path on the machine."""
    if not (
        file := source.uploads and isinstance(file_id, str) and source.uploads.content(file_id)
    ):
        raise ToolError("No file has that id, or this host takes no uploads.")
    return file.name, file.media_type, file.data


def api_family(source: Source) -> ToolFamily:
    """`api_search` and `api_call`. They read the same on every host, since hosts share them."""

    async def search(call: Call) -> Result:
        return await (await source.current()).search(call.arguments["query"])

    async def as_given(arguments: JsonObject) -> Intent:
        ids = arguments.get("files", {})
        return Intent(
            arguments | {"files": {name: _stored(source, it) for name, it in ids.items()}}
        )

    search_tool = Tool(
        name="api_search",
        description="Find operations of the app's API by what they do, unless you have them.",
        parameters=parameters(query={"type": "string", "maxLength": 500}),
        risk=Risk.READ,
        run=search,
        describes_host=True,
        sends_text=sends_nothing,
    )
    arguments = parameters(
        method={"type": "string", "enum": ["GET", "POST", "PUT", "PATCH", "DELETE"]},
        path={"type": "string"},
        query={"type": "object"},
        body={"description": "A JSON value, most often an object"},
        headers={"type": "object"},
        files={"type": "object", "description": "To upload: field → file id"},
        optional=("query", "body", "headers", "files"),
    )
    call_tool = calling_tool(source, "api_call", _HOW_TO_CALL, arguments, as_given)
    return ToolFamily("api", [search_tool, call_tool])
