"""Commands that decide a card, undo a change or list what was done."""

from cognix.plugin import JsonObject

from ..._shared.records import item, standing
from ..cards import decide, draw, undo_hint, verdict, waiting
from ..desk import Desk
from ..dialogs import agrees
from ..mistakes import Mistake

_ACTIVITY_ROWS = 20


async def confirm(desk: Desk, words: str) -> None:
    card = await _card(desk, "confirm", words)
    if card["state"] == "pending" and not await _has_read(desk, card, named=bool(words)):
        raise Mistake(f"Nothing was run. To run this card: {desk.prefix}confirm {card['id']}")
    await _run(desk, card)


async def deny(desk: Desk, words: str) -> None:
    card = await _card(desk, "deny", words)
    _report(desk, await decide(desk, card["id"], "deny"), wanted="denied")


async def undo(desk: Desk, words: str) -> None:
    action = await decide(desk, words or (await _last_change(desk))["id"], "undo")
    if action["state"] == "applied" and action["undo_card"]:
        await _ask_before_undoing(desk, await desk.get(item("actions", action["undo_card"])))
    else:
        _report(desk, action, wanted="undone")


async def show(desk: Desk, words: str) -> None:
    actions = [await desk.get(item("actions", words))] if words else await waiting(desk)
    for action in actions:
        draw(desk, action)
    if not actions:
        desk.screen.show("No card is waiting.")


async def activity(desk: Desk, words: str) -> None:
    if words:
        return await show(desk, words)
    actions = (await desk.get("/actions", limit=_ACTIVITY_ROWS))["actions"]
    desk.screen.table(
        (
            (a["id"], desk.time(a["created_at"]), standing(a), f"{a['title']}\n{a['by']}")
            for a in actions
        ),
        empty="Cognix has not changed anything yet.",
    )
    if actions:
        desk.screen.hint(f"{desk.prefix}activity ID shows the call and its diff.")
    return None


async def _last_change(desk: Desk) -> JsonObject:
    applied: list[JsonObject] = (await desk.get("/actions", state="applied"))["actions"]
    changes = [action for action in applied if action["class"] > 0 and not action["undoes"]]
    if not changes:
        raise Mistake("There is nothing to undo.")
    if not (changes[-1]["can_undo"] or changes[-1]["undo_card"]):
        raise Mistake(f"The last change cannot be undone: {changes[-1]['title']}")
    return changes[-1]


async def _ask_before_undoing(desk: Desk, card: JsonObject) -> None:
    """An Undo that deletes something has a card of its own."""
    if card["id"] not in desk.shown:
        draw(desk, card)
    if desk.in_chat or not (desk.interactive and await agrees("Run it?")):
        raise Mistake(f"Nothing is undone yet. To go on: {desk.prefix}confirm {card['id']}")
    await _run(desk, card)


async def _run(desk: Desk, card: JsonObject) -> None:
    _report(desk, await decide(desk, card["id"], "confirm"), wanted="applied")


async def _card(desk: Desk, name: str, words: str) -> JsonObject:
    """The one card that a command is about."""
    if len(words.split()) > 1:
        raise Mistake(f"One card at a time: {desk.prefix}{name} ID")
    cards = [await desk.get(item("actions", words))] if words else await waiting(desk)
    if not cards:
        raise Mistake("No card is waiting.")
    if len(cards) > 1:
        desk.screen.table((card["id"], card["title"]) for card in cards)
        raise Mistake(f"{len(cards)} cards are waiting. Name one: {desk.prefix}{name} ID")
    return cards[0]


async def _has_read(desk: Desk, card: JsonObject, *, named: bool) -> bool:
    """Whether the owner's word can be taken for this very card. Draws it if there is doubt."""
    # A card beside the thread comes unasked and waits for hours: a bare word may be for another.
    readable = desk.shown if named else () if card["beside"] else desk.seen
    if desk.in_chat and card["id"] in readable:
        return True
    draw(desk, card)
    if desk.in_chat:
        return False
    return await agrees("Run it?") if desk.interactive else named


def _report(desk: Desk, action: JsonObject, *, wanted: str) -> None:
    if desk.in_chat:
        return  # the thread's own events tell of it
    line = f"{action['title']} · {verdict(action)}"
    if action["state"] != wanted:
        raise Mistake(line)
    desk.screen.show(" · ".join(filter(None, [line, undo_hint(desk, action)])))
