"""Cards and the activity log. All of it is drawn from stored actions, none from a model's words."""

import json
import re

from rich.text import Text

from cognix.plugin import JsonObject

from .desk import Desk, Mistake, agrees, item
from .screen import styled

_DIFF_HEAD = re.compile(r"\A--- .*\n\+\+\+ .*\n@@ .*\n")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_ONE_LINE_CALL = 60
_ACTIVITY_ROWS = 20


def draw(desk: Desk, action: JsonObject) -> None:
    """Print an action whole: however long it is, the scrollback has the rest."""
    call = action["call"]
    arguments = (_as_lines if action["agent"] else _as_json)(call["arguments"])
    body = [styled((call["tool"], "bold"), (arguments, ""))]
    if diff := action["diff"]:
        lines = _DIFF_HEAD.sub("", diff).rstrip("\n").split("\n")
        body += [Text(), *(styled((line, _DIFF_STYLES.get(line[:1], ""))) for line in lines)]
    body.append(Text())
    action_id, prefix = action["id"], desk.prefix
    if action["state"] == "pending":
        desk.shown.add(action_id)
        expiry = f" · expires {desk.time(action['expires_at'])}" if action["expires_at"] else ""
        foot = f"{prefix}confirm {action_id} · {prefix}deny {action_id}{expiry}"
        asker = " for an automation" if action["beside"] and not action["agent"] else ""
        desk.screen.frame(f"Confirm{asker}: {action['title']}", body, foot, style="magenta")
    else:
        foot = " · ".join(filter(None, [verdict(action), action["by"], undo_hint(desk, action)]))
        desk.screen.frame(action["title"], body, foot, style="blue")


def verdict(action: JsonObject) -> str:
    state = "Outcome unknown" if action["state"] == "unknown" else action["state"].capitalize()
    return f"{state}: {action['reason']}" if action["reason"] else state


def undo_hint(desk: Desk, action: JsonObject) -> str:
    return f"{desk.prefix}undo {action['id']}" if action["can_undo"] else ""


async def waiting(desk: Desk) -> list[JsonObject]:
    return list((await desk.get("/actions", state="pending"))["actions"])


async def decide(desk: Desk, action_id: str, decision: str) -> JsonObject:
    settled: JsonObject = await desk.client.request(
        "POST", f"{item('actions', action_id)}/{decision}"
    )
    return settled


async def confirm(desk: Desk, words: str) -> None:
    card = await _card(desk, "confirm", words)
    if card["state"] == "pending" and not await _has_read(desk, card, named=bool(words)):
        raise Mistake(f"Nothing was run. To run this card: {desk.prefix}confirm {card['id']}")
    _report(desk, await decide(desk, card["id"], "confirm"), wanted="applied")


async def deny(desk: Desk, words: str) -> None:
    card = await _card(desk, "deny", words)
    _report(desk, await decide(desk, card["id"], "deny"), wanted="denied")


async def undo(desk: Desk, words: str) -> None:
    if not words:
        applied = (await desk.get("/actions", state="applied"))["actions"]
        changes = [action for action in applied if action["class"] > 0]
        if not changes:
            raise Mistake("There is nothing to undo.")
        if not changes[-1]["can_undo"]:
            raise Mistake(f"The last change cannot be undone: {changes[-1]['title']}")
        words = changes[-1]["id"]
    _report(desk, await decide(desk, words, "undo"), wanted="undone")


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
            (a["id"], desk.time(a["created_at"]), a["state"], f"{a['title']}\n{a['by']}")
            for a in actions
        ),
        empty="Cognix has not changed anything yet.",
    )
    if actions:
        desk.screen.hint(f"{desk.prefix}activity ID shows the call and its diff.")
    return None


def _as_json(arguments: JsonObject) -> str:
    indent = 2 if len(json.dumps(arguments, ensure_ascii=False)) > _ONE_LINE_CALL else None
    return f" {json.dumps(arguments, ensure_ascii=False, indent=indent)}"


def _as_lines(arguments: JsonObject) -> str:
    """An agent's command as the shell will get it, with no JSON escapes to see through."""
    lines = []
    for name, value in arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        lines.append(f"{name}: {text}".replace("\n", "\n    "))
    return "".join(f"\n{line}" for line in lines)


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
