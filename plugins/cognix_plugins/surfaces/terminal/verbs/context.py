"""Commands about the brain's window: what fills it, and the two ways to free it."""

from contextlib import aclosing

from cognix.plugin import JsonObject

from ..desk import Desk
from ..gauge import CHORES, bar, failure, show_ways_out, warn_of_drift
from ..mistakes import Mistake
from ..notes import show_note

_MARKERS = ("compacted", "handoff")
_CATEGORIES = ("messages", "tools", "memory", "skills", "free")


async def context(desk: Desk, words: str) -> None:
    state = await desk.get("/context")
    if (usage := state["usage"]) is None:
        desk.screen.show("The context is measured after the first turn.")
    else:
        desk.screen.table(_row(usage, name) for name in (*_CATEGORIES, "window"))
        if usage["estimated"]:
            desk.screen.hint("In tokens. ~ marks an estimate: the CLI does not report that figure.")
    if state["advice"] not in (None, state["summarize"]):
        desk.screen.show(state["advice"])
    if error := state["error"]:
        desk.screen.show(f"{desk.time(error['at'])} {failure(error)}", style="red", mark="✗")
    if state["chore"]:
        desk.screen.show(f"{CHORES[state['chore']]} now.")
    elif state["drifting"]:
        warn_of_drift(desk, state)
    elif usage:
        show_ways_out(desk, state)


async def summarize(desk: Desk, words: str) -> None:
    await _run(desk, "/context/summarize")


async def handoff(desk: Desk, words: str) -> None:
    await _run(desk, "/context/hand-off")


async def _run(desk: Desk, route: str) -> None:
    cursor = (await desk.get("/thread", limit=1))["cursor"]
    await desk.post(route)
    if desk.in_chat:
        return  # the status line and the thread's own events tell of it
    async with aclosing(desk.client.events(cursor)) as events:
        async for event in events:
            if event.name == "connection.lost":
                raise Mistake("The service went away. `cognix context` shows how it ended.")
            if (
                event.name == "context.changed"
                and not (state := await desk.get("/context"))["chore"]
            ):
                break
    if state["error"]:
        raise Mistake(failure(state["error"]))
    messages = (await desk.get("/thread"))["messages"]
    for marker in [message for message in messages if message["kind"] in _MARKERS][-1:]:
        await show_note(desk, marker)


def _row(usage: JsonObject, name: str) -> tuple[str, ...]:
    tokens = f"{'~' if name in usage['estimated'] else ''}{usage[name]:,}"
    share = usage[name] / usage["window"]
    return (
        name.capitalize(),
        f"{tokens:>10}",
        f"{share:4.0%}",
        "" if name == "window" else bar(share, 20),
    )
