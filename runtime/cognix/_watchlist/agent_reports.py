"""An agent's state as a report, for Cognix's own agents and for those of `cognix notify`."""

from cognix.plugin import Report

WORDS = {"waiting": "is waiting for you", "finished": "has finished", "failed": "has failed"}


def agent_report(subject: str, name: str, state: str, detail: str, event: str) -> Report:
    """Any other state only resolves what was said before."""
    if state not in WORDS:
        return Report(subject=subject, state=state, id=event)
    return Report(
        subject=subject,
        state=state,
        kind=f"agent.{state}",
        name=name,
        text=f"Agent {name} {WORDS[state]}",
        tone="news" if state == "finished" else "problem",
        detail=detail,
        id=event,
    )
