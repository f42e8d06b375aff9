"""How full the brain's window is, whether it drifts, and the two ways out."""

from contextlib import aclosing

from cognix.plugin import JsonObject

from .desk import Desk, Mistake
from .notes import show_note
from .screen import styled

CHORES = {"summarize": "Summarizing", "hand_off": "Handing off"}
_FAILURES = {"summarize": "Could not summarize", "hand_off": "Could not hand off"}
_MARKERS = ("compacted", "handoff")
_CATEGORIES = ("messages", "tools", "memory", "skills", "free")
_DRIFT = "Cognix may be losing the thread: its last replies did not follow its instructions."


class Gauge:
    """The chat's view of the context. It prints only what has changed."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.state: JsonObject = {}
        self._warned = False

    async def read(self, *, warn: bool) -> None:
        """Without `warn`, a new warning waits: in a turn, both ways out would be "busy"."""
        before, self.state = self.state, await self._desk.get("/context")
        error = self.state["error"]
        # A hand-off that fails leaves a marker, which tells of it.
        if before and error and error != before["error"] and error["chore"] == "summarize":
            self._desk.screen.show(_failure(error), style="red", mark="✗")
        if self._warned and not self.state["drifting"]:
            self._warned = False
            self._desk.screen.hint("The drift warning has cleared.")
        elif warn and self.state["drifting"] and not self._warned:
            self._warned = True
            _warn(self._desk, self.state)


def meter(usage: JsonObject) -> str:
    share = 1 - usage["free"] / usage["window"]
    about = "~" if {"free", "window"} & set(usage["estimated"]) else ""
    return f"{_bar(share, 8)} {about}{share:.0%} of context"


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
        desk.screen.show(f"{desk.time(error['at'])} {_failure(error)}", style="red", mark="✗")
    if state["chore"]:
        desk.screen.show(f"{CHORES[state['chore']]} now.")
    elif state["drifting"]:
        _warn(desk, state)
    elif usage:
        _ways_out(desk, state)


async def summarize(desk: Desk, words: str) -> None:
    await _run(desk, "/context/summarize")


async def handoff(desk: Desk, words: str) -> None:
    await _run(desk, "/context/hand-off")


async def _run(desk: Desk, route: str) -> None:
    cursor = (await desk.get("/thread", limit=1))["cursor"]
    await desk.client.request("POST", route)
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
        raise Mistake(_failure(state["error"]))
    messages = (await desk.get("/thread"))["messages"]
    for marker in [message for message in messages if message["kind"] in _MARKERS][-1:]:
        await show_note(desk, marker)


def _warn(desk: Desk, state: JsonObject) -> None:
    desk.screen.warn(_DRIFT, group="ways out")
    _ways_out(desk, state)


def _ways_out(desk: Desk, state: JsonObject) -> None:
    for name, does, obstacle in (
        ("summarize", "shortens the history that the brain holds.", state["summarize"]),
        (
            "handoff",
            "has the brain write down the state of the work, to start afresh.",
            state["hand_off"],
        ),
    ):
        command = f"{desk.prefix}{name}"
        if obstacle:
            line = styled((f"{command} (not now): {obstacle}", "dim"))
        else:
            line = styled((command, "cyan"), (f" {does}", ""))
        desk.screen.show(line, group="ways out")


def _row(usage: JsonObject, name: str) -> tuple[str, ...]:
    tokens = f"{'~' if name in usage['estimated'] else ''}{usage[name]:,}"
    share = usage[name] / usage["window"]
    return (
        name.capitalize(),
        f"{tokens:>10}",
        f"{share:4.0%}",
        "" if name == "window" else _bar(share, 20),
    )


def _bar(share: float, cells: int) -> str:
    return ("▰" * round(share * cells)).ljust(cells, "▱")


def _failure(error: JsonObject) -> str:
    return f"{_FAILURES[error['chore']]}: {error['reason']}"
