"""How an agent's changes are written: its row, the thread and the change feed, in one commit."""

from attrs import evolve

from cognix._model.json_values import storable
from cognix._model.messages import Message, Outcome
from cognix._store import agents, messages, spend, subjects
from cognix._store.agents import Agent
from cognix._store.database import Transaction, new_id
from cognix._watchlist.agent_reports import agent_report
from cognix.plugin import redact

_REASON_CHARACTERS = 2000
_DETAIL_CHARACTERS = 200
_ENDS: dict[str, tuple[Outcome, str]] = {
    "finished": ("completed", "has finished."),
    "failed": ("failed", "has failed."),
    "interrupted": ("interrupted", "was interrupted, and did not finish."),
}


def begin(tx: Transaction, agent: Agent, text: str) -> Message:
    run = messages.add_note(tx, "agent", "", None, agent=agent.id, context={"asked": text})
    spend.add_for_agent(tx, agent.id, runs=1)
    move(tx, evolve(agent, state="working", reason=None, message=run.id))
    return run


def move(tx: Transaction, agent: Agent, detail: str = "", *, unasked: bool = False) -> None:
    """An interruption that the owner did not ask for is a failure to whoever watches."""
    agents.save(tx, agent)
    state = "failed" if unasked else agent.state
    report = agent_report(f"agent/{agent.id}", agent.name, state, detail, new_id("e"))
    subjects.post(
        tx, evolve(report, text=f"Agent {agent.name} was interrupted") if unasked else report
    )


def end(tx: Transaction, agent: Agent, run: Message, *, unasked: bool = False) -> None:
    outcome, words = _ENDS[agent.state]
    reason = agent.reason and storable(redact(agent.reason))[:_REASON_CHARACTERS]
    messages.finish(tx, evolve(run, outcome=outcome, reason=reason))
    text = f"Agent {agent.name} {words} {reason or ''}".rstrip()
    messages.add_note(
        tx, "agent_ended", text, None, agent=agent.id, reason=reason, context={"run": run.id}
    )
    last_words = run.text.strip().rpartition("\n\n")[2][:_DETAIL_CHARACTERS]
    move(tx, evolve(agent, reason=reason), reason or last_words, unasked=unasked)
