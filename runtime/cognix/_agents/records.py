"""How an agent's changes are written: its row, the thread and the change feed, in one commit."""

from collections import Counter
from collections.abc import Iterable

from attrs import evolve

from cognix._model.json_values import storable
from cognix._model.messages import Message, Outcome
from cognix._store import agents, messages, queue, spend, subjects
from cognix._store.agents import Agent
from cognix._store.database import Transaction, new_id
from cognix._store.queue import Entry
from cognix._watchlist.agent_reports import agent_report
from cognix.plugin import Screen, redact

_REASON_CHARACTERS = 2000
_DETAIL_CHARACTERS = 200
_ENDS: dict[str, tuple[Outcome, str]] = {
    "finished": ("completed", "has finished"),
    "failed": ("failed", "has failed"),
    "interrupted": ("interrupted", "was interrupted, and did not finish"),
}


def begin(tx: Transaction, agent: Agent, text: str) -> Message:
    run = messages.add_note(tx, "agent", "", None, agent=agent.id, context={"asked": text})
    spend.add_for_agent(tx, agent.id, runs=1)
    move(tx, evolve(agent, state="working", reason=None, verdict=None, message=run.id))
    return run


def move(tx: Transaction, agent: Agent, detail: str = "", *, unasked: bool = False) -> None:
    """An interruption that the owner did not ask for is a failure to whoever watches."""
    agents.save(tx, agent)
    state = "failed" if unasked else agent.state
    report = agent_report(f"agent/{agent.id}", agent.name, state, detail, new_id("e"))
    name, title = ("request", "Its request") if state == "waiting" else ("agent", "The agent")
    report = evolve(report, link=Screen(name, title, f"cognix:agents?id={agent.id}"))
    subjects.post(
        tx, evolve(report, text=f"Agent {agent.name} was interrupted") if unasked else report
    )


def end(
    tx: Transaction, agent: Agent, run: Message, steps: Iterable[str] = (), *, unasked: bool = False
) -> None:
    """`steps` has the last state of each of the run's steps."""
    (outcome, words), mishaps = _ENDS[agent.state], _mishaps(Counter(steps))
    agent = evolve(agent, verdict=agent.state.capitalize() + mishaps)
    reason = agent.reason and storable(redact(agent.reason))[:_REASON_CHARACTERS]
    context = {**(run.context or {}), "verdict": agent.verdict}
    messages.finish(tx, evolve(run, outcome=outcome, reason=reason, context=context))
    on_copy = "Its edits are on a copy until you apply them." if agent.copy else None
    text = " ".join(filter(None, [f"Agent {agent.name} {words}{mishaps}.", reason, on_copy]))
    messages.add_note(
        tx, "agent_ended", text, None, agent=agent.id, reason=reason, context={"run": run.id}
    )
    last_words = run.text.strip().rpartition("\n\n")[2][:_DETAIL_CHARACTERS]
    detail = reason or (f"{agent.verdict}. {last_words}".strip() if mishaps else last_words)
    move(tx, evolve(agent, reason=reason), detail, unasked=unasked)


def follow_up(tx: Transaction, agent: Agent, remark: str) -> None:
    """Queue its one turn. The agent's result reaches the brain with the rest of the thread."""
    assert agent.follow_up
    result = {"agent": agent.id, "folder": agent.folder, "ended": agent.verdict}
    entry = Entry(
        id=new_id("m"),
        turn=new_id("t"),
        text=agent.follow_up,
        context=result | ({"remark": remark} if remark else {}),
        automation=agent.id,
        from_outside=True,
    )
    queue.add(tx, entry)
    agents.save(tx, evolve(agent, follow_up=None))


def _mishaps(states: Counter[str]) -> str:
    counts = {"failed": states["failed"], "denied": states["refused"]}
    told = [f"{count} step{'s' * (count > 1)} {word}" for word, count in counts.items() if count]
    return f", with {' and '.join(told)}" if told else ""
