"""A plugin whose one change is undone by a deletion, which takes a card of its own."""

from tests.support.agent import script

ADD = script(["call", "board_add", {}])

PLUGIN = """
from cognix.plugin import Preview, Result, Risk, Tool, ToolFamily, hookimpl, parameters

async def preview(arguments):
    return Preview(title="Add a board", after="Garden")

async def add(call):
    return Result("Added.", undo={"id": 1})

async def preview_undo(board):
    return Preview(title="Delete the board", subject={"name": "Garden"}, reversible=False)

async def undo(board):
    pass

@hookimpl
def cognix_tool_families():
    tool = Tool(
        name="board_add",
        description="Add a board.",
        parameters=parameters(),
        risk=Risk.REVERSIBLE,
        preview=preview,
        run=add,
        preview_undo=preview_undo,
        undo=undo,
    )
    return [ToolFamily(name="boards", tools=[tool])]
"""
