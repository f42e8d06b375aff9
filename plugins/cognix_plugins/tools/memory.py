"""The `memory` family. A fact becomes an instruction to every brain, so each needs a card."""

from cognix.plugin import (
    App,
    Call,
    Conflict,
    JsonObject,
    Preview,
    Result,
    Risk,
    Tool,
    ToolError,
    ToolFamily,
    hookimpl,
    parameters,
)


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    memory = app.memory

    async def preview_add(arguments: JsonObject) -> Preview:
        memory.check(arguments["text"])
        return Preview(title="Remember a fact", after=arguments["text"])

    async def add(call: Call) -> Result:
        fact = memory.put(call.arguments["text"])
        return Result({"id": fact["id"]}, undo=fact)

    async def undo_add(fact: JsonObject) -> None:
        if (memory.get(fact["id"]) or {}).get("text") != fact["text"]:
            raise Conflict("That fact was edited or deleted since.")
        memory.delete(fact["id"])

    async def preview_delete(arguments: JsonObject) -> Preview:
        if not (fact := memory.get(arguments["id"])):
            raise ToolError("There is no fact with that id.")
        return Preview(title="Forget a fact", before=fact["text"])

    async def delete(call: Call) -> Result:
        memory.delete(call.arguments["id"])
        return Result("Forgotten.", undo={"id": call.arguments["id"], "text": call.before})

    async def undo_delete(fact: JsonObject) -> None:
        if memory.get(fact["id"]):
            raise Conflict("That fact is back already, and may have been edited since.")
        memory.put(fact["text"], item_id=fact["id"])

    tools = [
        Tool(
            name="memory_add",
            description="Remember one lasting fact or preference of the owner's.",
            parameters=parameters(text={"type": "string"}),
            risk=Risk.CONSEQUENTIAL,
            preview=preview_add,
            run=add,
            undo=undo_add,
        ),
        Tool(
            name="memory_delete",
            description="Forget a fact.",
            parameters=parameters(id={"type": "string"}),
            risk=Risk.CONSEQUENTIAL,
            preview=preview_delete,
            run=delete,
            undo=undo_delete,
        ),
    ]
    return [ToolFamily("memory", tools)]
