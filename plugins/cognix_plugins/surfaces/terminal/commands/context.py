"""Commands about the brain's window: what fills it, and the two ways to free it."""

from contextlib import aclosing

from cognix.plugin import JsonObject

from ..meter import ACTIVITIES, bar, failure, show_remedies, warn_of_drift
from ..notes import show_note
from ..terminal import CommandError, Terminal

_MARKERS = ("compacted", "handoff")
_CATEGORIES = ("messages", "tools", "memory", "skills", "free")


async def context(term: Terminal, words: str) -> None:
    state = await term.get("/context")
    if (usage := state["usage"]) is None:
        term.screen.show("The context is measured after the first turn.")
    else:
        term.screen.table(_row(usage, name) for name in (*_CATEGORIES, "window"))
        if usage["estimated"]:
            term.screen.hint("In tokens. ~ marks an estimate: the CLI does not report that figure.")
    if state["advice"] not in (None, state["summarize"]):
        term.screen.show(state["advice"])
    if error := state["error"]:
        term.screen.show(f"{term.time(error['at'])} {failure(error)}", style="red", mark="✗")
    if state["chore"]:
        term.screen.show(f"{ACTIVITIES[state['chore']]} now.")
    elif state["drifting"]:
        warn_of_drift(term, state)
    elif usage:
        show_remedies(term, state)


async def summarize(term: Terminal, words: str) -> None:
    await _run(term, "/context/summarize")


async def handoff(term: Terminal, words: str) -> None:
    await _run(term, "/context/hand-off")


async def _run(term: Terminal, route: str) -> None:
    cursor = (await term.thread()).cursor
    await term.post(route)
    if term.in_chat:
        return  # the status line and the thread's own events tell of it
    async with aclosing(term.client.events(cursor)) as events:
        async for event in events:
            if event.name == "connection.lost":
                raise CommandError("The service went away. `cognix context` shows how it ended.")
            if (
                event.name == "context.changed"
                and not (state := await term.get("/context"))["chore"]
            ):
                break
    if state["error"]:
        raise CommandError(failure(state["error"]))
    messages = (await term.thread(50)).messages
    for marker in [message for message in messages if message.kind in _MARKERS][-1:]:
        await show_note(term, marker)


def _row(usage: JsonObject, name: str) -> tuple[str, ...]:
    tokens = f"{'~' if name in usage['estimated'] else ''}{usage[name]:,}"
    share = usage[name] / usage["window"]
    return (
        name.capitalize(),
        f"{tokens:>10}",
        f"{share:4.0%}",
        "" if name == "window" else bar(share, 20),
    )
