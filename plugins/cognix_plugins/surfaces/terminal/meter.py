"""How the chat shows that the brain's window fills, or that it drifts."""

from cognix.plugin import JsonObject

from .screen import styled
from .terminal import Terminal

ACTIVITIES = {"summarize": "Summarizing", "hand_off": "Handing off"}
_FAILURES = {"summarize": "Could not summarize", "hand_off": "Could not hand off"}
_HAND_OFF = "has the brain write down the state of the work, to start afresh."
_DRIFT = "Cognix may be losing the thread: its last replies did not follow its instructions."


class ContextMeter:
    """Keeps the state of the brain's context, and prints what changes in it."""

    def __init__(self, term: Terminal) -> None:
        self._term = term
        self.state: JsonObject = {}
        self._warned = False

    async def read(self, *, warn: bool) -> None:
        """Read the context again. Without `warn`, a warning of drift waits for a later read."""
        before, self.state = self.state, await self._term.get("/context")
        error = self.state["error"]
        # A hand-off that fails leaves a marker, which tells of it.
        if before and error and error != before["error"] and error["chore"] == "summarize":
            self._term.screen.show(failure(error), style="red", mark="✗")
        if self._warned and not self.state["drifting"]:
            self._warned = False
            self._term.screen.hint("The drift warning has cleared.")
        elif warn and self.state["drifting"] and not self._warned:
            self._warned = True
            warn_of_drift(self._term, self.state)


def meter(usage: JsonObject) -> str:
    share = 1 - usage["free"] / usage["window"]
    about = "~" if {"free", "window"} & set(usage["estimated"]) else ""
    return f"{bar(share, 8)} {about}{share:.0%} of context"


def warn_of_drift(term: Terminal, state: JsonObject) -> None:
    term.screen.warn(_DRIFT, group="remedies")
    show_remedies(term, state)


def show_remedies(term: Terminal, state: JsonObject) -> None:
    for name, does, obstacle in (
        ("summarize", "shortens the history that the brain holds.", state["summarize"]),
        ("handoff", _HAND_OFF, state["hand_off"]),
    ):
        command = f"{term.prefix}{name}"
        if obstacle:
            line = styled((f"{command} (not now): {obstacle}", "dim"))
        else:
            line = styled((command, "cyan"), (f" {does}", ""))
        term.screen.show(line, group="remedies")


def bar(share: float, cells: int) -> str:
    return ("▰" * round(share * cells)).ljust(cells, "▱")


def failure(error: JsonObject) -> str:
    return f"{_FAILURES[error['chore']]}: {error['reason']}"
