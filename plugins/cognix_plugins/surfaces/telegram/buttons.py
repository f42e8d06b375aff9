"""Button presses. A button only names a thing; the service says whether it can still be done."""

from cognix.client import Agent, ApiError, as_record
from cognix.plugin import JsonObject

from .._shared.api import item
from . import cards
from .api import TelegramError
from .commands import switch_brain
from .connection import Connection
from .messages import say_queued

_TOAST_CHARACTERS = 200
_SPENT_BY_A_PRESS = ("stop", "explain", "continue", "retry", "cancel")
"""The outbox closes the others, wherever they were decided."""


async def press(conn: Connection, query: JsonObject) -> None:
    conn.chat.hold_still()
    verb, _, target = str(query.get("data", "")).partition(":")
    message = query.get("message", {}).get("message_id", 0)
    try:
        said, refused = await _act(conn, verb, target, message), False
    except ApiError as error:
        said, refused = str(error), True
    try:
        await conn.bot.call(
            "answerCallbackQuery",
            callback_query_id=query["id"],
            text=said[:_TOAST_CHARACTERS],
            show_alert=refused,
        )
    except TelegramError:  # the press is too old to answer
        if refused:
            conn.say(said)
    if message and verb in _SPENT_BY_A_PRESS and not refused:
        await conn.chat.remove_buttons(message)


async def _act(conn: Connection, verb: str, target: str, message: int) -> str:
    match verb if target else "":
        case "confirm" | "deny" | "undo":
            return await _decide(conn, verb, target)
        case "stop":
            stopped = (await conn.post("/stop", {"turn": target}))["stopped"]
            return "Stopped." if stopped else "That turn is already over."
        case "halt":
            return await _halt(conn, target)
        case "explain":
            return await _explain(conn, target, message)
        case "continue":
            return await _go_on(conn, target)
        case "retry" | "cancel":
            thread = await conn.thread()
            if (thread.state, thread.turn) != ("waiting_credential", target):
                return "Cognix is no longer waiting for that sign-in."
            await conn.post(f"/credential/{verb}")
            return "Trying again." if verb == "retry" else "Cancelled."
        case "brain":
            return await switch_brain(conn, target)
        case _:
            return "That button does nothing any more."


async def _decide(conn: Connection, verb: str, card_id: str) -> str:
    action = await conn.card(card_id)
    if verb == "confirm" and action.state == "pending" and not cards.is_shown_whole(action):
        return cards.too_long(action)
    action = await conn.decide(card_id, verb)
    if action.state == "applied" and action.undo_card:  # the outbox sends that card
        return "Nothing is undone yet. A card shows what Undo will delete: confirm it there."
    return cards.verdict(action)


async def _halt(conn: Connection, run_id: str) -> str:
    """The button names one run, since its agent may have been resumed with other work."""
    run = await conn.message(run_id)
    if run.outcome or not run.agent:
        return "That run is already over. /status has a Stop for each agent at work."
    agent = as_record(Agent, await conn.post(f"{item('agents', run.agent)}/stop"))
    ended = "is stopped" if agent.state == "interrupted" else "had already ended"
    return f"{agent.name} {ended}."


async def _explain(conn: Connection, notice: str, message: int) -> str:
    """The service would explain it again, so a double tap is caught here."""
    key = f"explained:{notice}"
    if conn.state.now.posts.get(key) == message:
        return "That was already asked."
    accepted = await conn.post(f"{item('messages', notice)}/explain")
    conn.state.remember(key, message)
    if accepted["queued"]:
        await say_queued(conn, accepted["turn"])
    return "Asked Cognix to explain."


async def _go_on(conn: Connection, note: str) -> str:
    """Only the last turn can be continued: to the brain, the word means nothing else."""
    latest = reversed((await conn.thread(50)).messages)
    if next((it.id for it in latest if it.role == "owner" or it.id == note), None) != note:
        return "The thread has moved on since."
    if turn := await conn.ask({"text": "Continue.", "id": f"continue-{note}"}):
        await say_queued(conn, turn)
    return "Continuing."
