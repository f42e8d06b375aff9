"""Button presses. A button only names a thing; the service says whether it can still be done."""

from cognix.client import ApiError
from cognix.plugin import JsonObject

from .._shared.records import item
from . import cards
from .api import TelegramError
from .commands import switch_brain
from .desk import Desk
from .messages import say_queued

_TOAST_CHARACTERS = 200
_SPENT_BY_A_PRESS = ("stop", "explain", "continue", "retry", "cancel")
"""The outbox closes the others, wherever they were decided."""


async def press(desk: Desk, query: JsonObject) -> None:
    desk.chat.hold_still()
    verb, _, target = str(query.get("data", "")).partition(":")
    message = query.get("message", {}).get("message_id", 0)
    try:
        said, refused = await _act(desk, verb, target, message), False
    except ApiError as error:
        said, refused = str(error), True
    try:
        await desk.bot.call(
            "answerCallbackQuery",
            callback_query_id=query["id"],
            text=said[:_TOAST_CHARACTERS],
            show_alert=refused,
        )
    except TelegramError:  # the press is too old to answer
        if refused:
            desk.say(said)
    if message and verb in _SPENT_BY_A_PRESS and not refused:
        await desk.chat.remove_buttons(message)


async def _act(desk: Desk, verb: str, target: str, message: int) -> str:
    match verb if target else "":
        case "confirm" | "deny" | "undo":
            return await _decide(desk, verb, item("actions", target))
        case "stop":
            stopped = (await desk.post("/stop", turn=target))["stopped"]
            return "Stopped." if stopped else "That turn is already over."
        case "halt":
            return await _halt(desk, target)
        case "explain":
            return await _explain(desk, target, message)
        case "continue":
            return await _go_on(desk, target)
        case "retry" | "cancel":
            thread = await desk.get("/thread", limit=0)
            if (thread["state"], thread["turn"]) != ("waiting_credential", target):
                return "Cognix is no longer waiting for that sign-in."
            await desk.post(f"/credential/{verb}")
            return "Trying again." if verb == "retry" else "Cancelled."
        case "brain":
            return await switch_brain(desk, target)
        case _:
            return "That button does nothing any more."


async def _decide(desk: Desk, verb: str, path: str) -> str:
    action = await desk.get(path)
    if verb == "confirm" and action["state"] == "pending" and not cards.is_shown_whole(action):
        return cards.too_long(action)
    action = await desk.post(f"{path}/{verb}")
    if action["state"] == "applied" and action["undo_card"]:  # the outbox sends that card
        return "Nothing is undone yet. A card shows what Undo will delete: confirm it there."
    return cards.verdict(action)


async def _halt(desk: Desk, run_id: str) -> str:
    """The button names one run, since its agent may have been resumed with other work."""
    run = await desk.get(item("messages", run_id))
    if run["outcome"]:
        return "That run is already over. /status has a Stop for each agent at work."
    agent = await desk.post(f"{item('agents', run['agent'])}/stop")
    ended = "is stopped" if agent["state"] == "interrupted" else "had already ended"
    return f"{agent['name']} {ended}."


async def _explain(desk: Desk, notice: str, message: int) -> str:
    """The service would explain it again, so a double tap is caught here."""
    key = f"explained:{notice}"
    if desk.state.now.posts.get(key) == message:
        return "That was already asked."
    accepted = await desk.post(f"{item('messages', notice)}/explain")
    desk.state.remember(key, message)
    if accepted["queued"]:
        await say_queued(desk, accepted["turn"])
    return "Asked Cognix to explain."


async def _go_on(desk: Desk, note: str) -> str:
    """Only the last turn can be continued: to the brain, the word means nothing else."""
    latest = reversed((await desk.get("/thread"))["messages"])
    if next((it["id"] for it in latest if it["role"] == "owner" or it["id"] == note), None) != note:
        return "The thread has moved on since."
    if turn := await desk.ask({"text": "Continue.", "id": f"continue-{note}"}):
        await say_queued(desk, turn)
    return "Continuing."
