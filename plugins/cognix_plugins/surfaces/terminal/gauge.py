"""How the chat shows that the brain's window fills, or that it drifts."""

from cognix.plugin import JsonObject

from .desk import Desk
from .screen import styled

CHORES = {"summarize": "Summarizing", "hand_off": "Handing off"}
_FAILURES = {"summarize": "Could not summarize", "hand_off": "Could not hand off"}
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
            self._desk.screen.show(failure(error), style="red", mark="✗")
        if self._warned and not self.state["drifting"]:
            self._warned = False
            self._desk.screen.hint("The drift warning has cleared.")
        elif warn and self.state["drifting"] and not self._warned:
            self._warned = True
            warn_of_drift(self._desk, self.state)


def meter(usage: JsonObject) -> str:
    share = 1 - usage["free"] / usage["window"]
    about = "~" if {"free", "window"} & set(usage["estimated"]) else ""
    return f"{bar(share, 8)} {about}{share:.0%} of context"


def warn_of_drift(desk: Desk, state: JsonObject) -> None:
    desk.screen.warn(_DRIFT, group="ways out")
    show_ways_out(desk, state)


def show_ways_out(desk: Desk, state: JsonObject) -> None:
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


def bar(share: float, cells: int) -> str:
    return ("▰" * round(share * cells)).ljust(cells, "▱")


def failure(error: JsonObject) -> str:
    return f"{_FAILURES[error['chore']]}: {error['reason']}"
