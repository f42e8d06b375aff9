"""Button presses. A button only names a thing; the service says whether it can still be done."""

import math

import trio

from cognix.client import ApiError
from cognix.plugin import Json, JsonObject

from .._shared.api import item, steps_in
from . import agent_buttons, cards, open_cards
from .api import TelegramError
from .commands import switch_brain
from .connection import Connection
from .messages import say_queued

_TOAST_CHARACTERS = 200
_PLAN_SECONDS = 5
"""How long a press waits for a plan, before Telegram gives up on its answer."""
_CHOOSING = ("choose", "leave", "keep")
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
    card_id = target.partition(":")[0]
    if verb in _CHOOSING and (shown := conn.state.now.cards.get(card_id)):
        await open_cards.redraw(conn, card_id, shown)


async def _act(conn: Connection, verb: str, target: str, message: int) -> str:
    match verb if target else "":
        case "confirm" | "deny" | "undo":
            return await _decide(conn, verb, target)
        case "option" | "back":
            return await _decide_in_part(conn, verb, *target.partition(":")[::2])
        case "choose" | "leave" | "keep":
            return await _choose(conn, verb, *target.partition(":")[::2])
        case "end":
            await conn.stop_plan(target)
            return "Stopped."
        case "stop":
            stopped = (await conn.post("/stop", {"turn": target}))["stopped"]
            return "Stopped." if stopped else "That turn is already over."
        case _ if target and verb in agent_buttons.ACTS:
            return await agent_buttons.ACTS[verb](conn, target)
        case "explain":
            return await _explain(conn, target, message)
        case "snooze":
            return await _snooze(conn, *target.partition(":")[::2])
        case "continue":
            return await _go_on(conn, target)
        case "retry" | "cancel":
            thread = await conn.thread()
            if (thread.state, thread.turn) != ("waiting_credential", target):
                return "Cognix is no longer waiting for that sign-in."
            await conn.post(f"/credential/{verb}")
            return "Trying again." if verb == "retry" else "Cancelled."
        case "try":
            resumed = (await conn.post("/limit/retry"))["resumed"]
            return "Trying now." if resumed else "No usage limit holds the queue any more."
        case "brain":
            return await switch_brain(conn, target)
        case _:
            return "That button does nothing any more."


async def _decide(conn: Connection, verb: str, card_id: str, **fields: Json) -> str:
    action = await conn.card(card_id)
    if verb == "confirm" and action.state == "pending" and not cards.is_shown_whole(action):
        return cards.too_long(action, await conn.page())
    if verb == "confirm" and (skip := conn.state.now.left_out.get(card_id)):
        fields["skip"] = skip
    with trio.move_on_after(_PLAN_SECONDS if action.steps else math.inf) as wait:
        action = await conn.decide(card_id, verb, **fields)
    if wait.cancelled_caught:
        action = await conn.card(card_id)
    if verb == "undo" and action.undo_card and action.state != "undone":  # the outbox sends it
        return "Nothing is undone yet. A card shows what Undo will delete: confirm it there."
    return action.progress or cards.verdict(action)


async def _decide_in_part(conn: Connection, verb: str, card_id: str, position: str) -> str:
    """Confirm with one of the card's options, or undo one of its steps."""
    card = await conn.card(card_id)
    if verb == "option" and (
        name := {str(at): it for at, it in enumerate(card.options)}.get(position)
    ):
        return await _decide(conn, "confirm", card_id, option=name)
    if verb == "back" and position in map(str, steps_in(card, "applied")):
        return await _decide(conn, "undo", card_id, only=[int(position)])
    return f"Nothing was done. {cards.verdict(card)}"


async def _choose(conn: Connection, verb: str, card_id: str, step: str) -> str:
    """The choice is saved before it shows, so a Confirm that follows at once has it."""
    plan = await conn.card(card_id)
    if plan.state != "pending":
        return cards.verdict(plan)
    left_out = {*conn.state.now.left_out.get(card_id, ())}
    named = {at for at in steps_in(plan, "pending") if str(at) == step}
    left_out = left_out | named if verb == "leave" else left_out - named
    conn.state.leave_out(card_id, left_out)
    return f"{len(left_out)} of {len(plan.steps)} left out."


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


async def _snooze(conn: Connection, notice: str, minutes: str) -> str:
    """A second press moves the same reminder."""
    again = await conn.post(f"{item('notices', notice)}/snooze", {"when": f"in {minutes} minutes"})
    return f"Again {again['schedule']}. {again['quiet'] or ''}".strip()


async def _go_on(conn: Connection, note: str) -> str:
    """Only the last turn can be continued: to the brain, the word means nothing else."""
    latest = reversed((await conn.thread(50)).messages)
    if next((it.id for it in latest if it.role == "owner" or it.id == note), None) != note:
        return "The thread has moved on since."
    if turn := await conn.ask({"text": "Continue.", "id": f"continue-{note}"}):
        await say_queued(conn, turn)
    return "Continuing."
