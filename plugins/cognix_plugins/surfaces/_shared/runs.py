"""What the text surfaces say of an agent's run."""

from cognix.client import Agent, Card, Message, Step


def is_steering(step: Step) -> bool:
    """Whether it is a message from the owner. Its summary says when the agent hears it."""
    return step.tool == "message"


def standing(agent: Agent) -> str:
    if agent.state == "waiting":
        return "Waiting for you"
    return agent.verdict or agent.state.capitalize()


def verdict_of(run: Message) -> str | None:
    """How this run ended, which its agent knows only until the next one."""
    return run.context.get("verdict") if isinstance(run.context, dict) else None


def cost(agent: Agent) -> str:
    """Of all its runs. Empty if its CLI tells none."""
    if not agent.usd:
        return ""
    return "under $0.01" if agent.usd < 0.005 else f"${agent.usd:.2f}"


def is_follow_up(note: Message) -> bool:
    """Whether an automation's note begins the turn that follows an agent's run."""
    return isinstance(note.context, dict) and {"agent", "ended"} <= note.context.keys()


def is_routine(request: Card) -> bool:
    """Whether its run's own steps say all that there is to say of how it ended."""
    return request.state in ("running", "applied", "failed", "denied", "cancelled")
