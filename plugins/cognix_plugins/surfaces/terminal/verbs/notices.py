"""Commands about the latest notices."""

from cognix.plugin import JsonObject

from ..._shared.records import item
from ..desk import Desk
from ..mistakes import Mistake
from ..notices import draw_notice

_SEARCHED_MESSAGES, _LISTED_NOTICES = 500, 10


async def notices(desk: Desk, words: str) -> None:
    found = await _latest(desk)
    for message in found[-_LISTED_NOTICES:]:
        draw_notice(desk, message)
    if not found:
        desk.screen.show("There are no recent notices.")


async def explain_route(desk: Desk, words: str) -> str:
    """Where to ask about the notice named, or the last one."""
    if not words and not (found := await _latest(desk)):
        raise Mistake("There is no recent notice to explain.")
    return f"{item('messages', words or found[-1]['id'])}/explain"


async def _latest(desk: Desk) -> list[JsonObject]:
    messages = (await desk.get("/thread", limit=_SEARCHED_MESSAGES))["messages"]
    return [message for message in messages if message["role"] == "notice"]
