"""A coding agent's run, printed as it happens."""

from cognix.plugin import JsonObject

from .desk import Desk
from .reply import Reply, step_line
from .screen import Lane, one_line

_ENDINGS = {
    "completed": ("finished.", "green"),
    "interrupted": ("was interrupted: its work is not complete.", "yellow"),
    "limit": ("was cut short by a usage limit: its work is not complete.", "yellow"),
    "failed": ("failed.", "red"),
}


class Run(Reply):
    """One run of an agent, in a lane that bears its name."""

    def __init__(self, desk: Desk, agent: JsonObject, *, thinking: bool) -> None:
        self.agent = agent
        self._lane = Lane(desk.screen, lambda: name_of(self.agent))
        super().__init__(self._lane, self._lane, thinking=thinking, prefix=desk.prefix)

    def finish(self, message: JsonObject) -> None:
        super().finish(message)
        self._lane.close(*_ENDINGS[message["outcome"]], reason=message["reason"] or "")

    def _describe(self, step: JsonObject) -> str:
        """Even after a card, which tells only that the step was allowed and not how it went."""
        return step_line(step)


class DetailedRun(Run):
    def _describe(self, step: JsonObject) -> str:
        head = step_line(step) or f"{step['label']} ({step['state']})"
        details = [step[field] for field in ("input", "diff", "output")]
        return "\n".join([head, *(text.rstrip() for text in details if text and text not in head)])


def name_of(agent: JsonObject) -> str:
    return one_line(agent["name"], 40)
