"""A coding agent's run, printed as it happens."""

from cognix.client import Agent, Message, Step

from .reply import Reply, step_line
from .screen import AgentScreen, one_line
from .terminal import Terminal

_ENDINGS = {
    "completed": ("finished.", "green"),
    "interrupted": ("was interrupted: its work is not complete.", "yellow"),
    "limit": ("was cut short by a usage limit: its work is not complete.", "yellow"),
    "failed": ("failed.", "red"),
}


class AgentOutput(Reply):
    """Prints one run of an agent, under its name."""

    def __init__(self, term: Terminal, agent: Agent, *, thinking: bool) -> None:
        self.agent = agent
        self._agent_screen = screen = AgentScreen(term.screen, lambda: name_of(self.agent))
        super().__init__(screen, screen, thinking=thinking, prefix=term.prefix)

    def _finish(self, message: Message) -> None:
        super()._finish(message)
        self._agent_screen.close(*_ENDINGS[str(message.outcome)], reason=message.reason or "")

    def _describe(self, step: Step) -> str:
        """Show a step that had a card too, since the card only says that it was allowed."""
        return step_line(step)


class DetailedAgentOutput(AgentOutput):
    def _describe(self, step: Step) -> str:
        head = step_line(step) or f"{step.label} ({step.state})"
        details = [step.input, step.diff, step.output]
        return "\n".join([head, *(text.rstrip() for text in details if text and text not in head)])


def name_of(agent: Agent) -> str:
    return one_line(agent.name, 40)
