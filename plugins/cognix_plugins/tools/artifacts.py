"""The families that give the owner a document: `artifacts`, and `thread` with its search."""

import re
from collections.abc import Sequence

from cognix.plugin import (
    App,
    Call,
    JsonObject,
    Preview,
    Result,
    Risk,
    Screen,
    Tool,
    ToolError,
    ToolFamily,
    hookimpl,
    parameters,
    redact,
)

_PART_CHARACTERS = 12_000
_FACTS_FOUND = 5


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    def put(name: str, text: str) -> Result:
        artifact = app.artifacts.put(text, name=name)
        link = Screen("artifact", name, artifact["url"])
        return Result({"url": artifact["url"]}, link=link, undo=artifact["id"])

    async def withdraw(artifact_id: str) -> None:
        app.artifacts.delete(artifact_id)

    async def preview_publish(arguments: JsonObject) -> Preview:
        app.artifacts.check(arguments["text"], name=arguments["name"])
        return Preview(title=f"Publish {arguments['name']}", after=arguments["text"])

    async def publish(call: Call) -> Result:
        return put(call.arguments["name"], call.arguments["text"])

    async def search(call: Call) -> Result:
        import trio  # not before, so that `cognix --help` stays light

        query = call.arguments["query"]
        said = await trio.to_thread.run_sync(app.search_thread, query)
        found = [*_facts_about(query, app.memory.all()), *said]
        return Result(found, f"{len(found)} found")

    async def read(call: Call) -> Result:
        key, start = call.arguments["id"], int(call.arguments.get("start", 0))
        file = app.files.get(key)
        if file and file.kind == "image" and call.extent == "brief":
            return Result({"picture": file.name}, pictures=[file])
        if (text := app.files.text(key) if file else app.message_text(key)) is None:
            why = file and f"{file.name} has no text. {file.note}".strip()
            raise ToolError(why or "There is no message or file with that id.")
        if call.extent != "brief":
            return Result(text)
        end = start + _PART_CHARACTERS
        return Result({"text": text[start:end], "next_start": end if end < len(text) else None})

    async def preview_export(arguments: JsonObject) -> Preview:
        return Preview(title="Publish the whole thread as thread.md")

    async def export(call: Call) -> Result:
        try:
            return put("thread.md", redact(app.export_thread(), doubtful=False))
        except ToolError as error:
            raise ToolError(f"{error} The owner can run `cognix export` instead.") from None

    text = {"type": "string"}
    publish_tool = Tool(
        name="artifact_publish",
        description="Publish a text, or Markdown if the name ends in .md, and get a local link.",
        parameters=parameters(name={**text, "minLength": 1}, text=text),
        risk=Risk.REVERSIBLE,
        preview=preview_publish,
        run=publish,
        undo=withdraw,
    )
    search_tool = Tool(
        name="thread_search",
        description="Search the earlier messages of this thread.",
        parameters=parameters(query=text),
        risk=Risk.READ,
        run=search,
    )
    read_tool = Tool(
        name="thread_read",
        description="Read a message or a file whole. A long one comes in parts.",
        parameters=parameters(id=text, start={"type": "integer", "minimum": 0}, optional=["start"]),
        risk=Risk.READ,
        run=read,
    )
    export_tool = Tool(
        name="thread_export",
        description="Publish this whole thread and get a local link.",
        parameters=parameters(),
        risk=Risk.REVERSIBLE,
        preview=preview_export,
        run=export,
        undo=withdraw,
    )
    return [
        ToolFamily("artifacts", [publish_tool]),
        ToolFamily("thread", [search_tool, read_tool, export_tool]),
    ]


def _facts_about(query: str, memory: Sequence[JsonObject]) -> list[JsonObject]:
    """A large memory does not fit in the instructions."""
    words = set(re.findall(r"\w{3,}", query.casefold()))
    counts = [sum(word in fact["text"].casefold() for word in words) for fact in memory]
    best = sorted(zip(counts, memory, strict=True), key=lambda it: -it[0])[:_FACTS_FOUND]
    return [{"id": it["id"], "role": "memory", "text": it["text"]} for count, it in best if count]
