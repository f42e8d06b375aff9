"""The buttons of an agent's run, and of a notice about an agent. Each gives the press's answer."""

from collections.abc import Awaitable, Callable
from functools import partial

from cognix.client import Agent, as_record

from .._shared.api import item
from . import cards, open_cards, run_view
from .connection import Connection


async def _halt(conn: Connection, run_id: str) -> str:
    """The button names one run, since its agent may have been resumed with other work."""
    run = await conn.message(run_id)
    if run.outcome or not run.agent:
        return "That run is already over. /status has a Stop for each agent at work."
    agent = as_record(Agent, await conn.post(f"{item('agents', run.agent)}/stop"))
    ended = "is stopped" if agent.state == "interrupted" else "had already ended"
    return f"{agent.name} {ended}."


async def _copy(conn: Connection, run_id: str, *, drop: bool) -> str:
    """A later run has put edits on the copy that this button's message never told of."""
    agent = await conn.agent((await conn.message(run_id)).agent or "")
    if agent.message != run_id:
        return "It has run again since. Use the message of that run."
    if drop:
        await conn.delete(f"{item('agents', agent.id)}/copy")
        return "Its copy is dropped."
    await conn.post(f"{item('agents', agent.id)}/review")
    return "The card of its edits follows."


async def _asks(conn: Connection, agent_id: str) -> str:
    waiting = [card for card in await conn.cards(state="pending") if card.agent == agent_id]
    for card in waiting:
        await open_cards.bring_down(conn, card)
    return "It is below." if waiting else "It no longer waits for you."


async def _pick(conn: Connection, edits_id: str) -> str:
    if not (edits := await conn.card(edits_id)).can_undo:
        return f"Nothing is left to undo. {cards.verdict(edits)}"
    conn.say("Undo the edit of which file?", *run_view.file_buttons(edits))
    return "Pick it below."


async def _diff(conn: Connection, edits_id: str) -> str:
    for post in run_view.diff(await conn.card(edits_id)):
        conn.say(post.text)
    return "It is below."


ACTS: dict[str, Callable[[Connection, str], Awaitable[str]]] = {
    "halt": _halt,
    "review": partial(_copy, drop=False),
    "drop": partial(_copy, drop=True),
    "asks": _asks,
    "pick": _pick,
    "diff": _diff,
}
