"""Cards. They are drawn from stored actions, and never from a model's words."""

import json

from rich.text import Text

from cognix.plugin import JsonObject

from .._shared.records import diff_of, item, standing
from .desk import Desk
from .screen import styled

_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_ONE_LINE_CALL = 60


def draw(desk: Desk, action: JsonObject) -> None:
    """Print an action whole: however long it is, the scrollback has the rest."""
    call = action["call"]
    arguments = (_as_lines if action["agent"] else _as_json)(call["arguments"])
    body = [styled((call["tool"], "bold"), (arguments, ""))]
    if action["diff"]:
        lines = diff_of(action).split("\n")
        body += [Text(), *(styled((line, _DIFF_STYLES.get(line[:1], ""))) for line in lines)]
    body.append(Text())
    action_id, prefix = action["id"], desk.prefix
    if action["state"] == "pending":
        desk.shown.add(action_id)
        if action["note"]:
            body += [styled((action["note"], "yellow")), Text()]
        expiry = f" · expires {desk.time(action['expires_at'])}" if action["expires_at"] else ""
        foot = f"{prefix}confirm {action_id} · {prefix}deny {action_id}{expiry}"
        by_automation = action["beside"] and not (action["agent"] or action["undoes"])
        asker = " for an automation" if by_automation else ""
        desk.screen.frame(f"Confirm{asker}: {action['title']}", body, foot, style="magenta")
    else:
        foot = " · ".join(filter(None, [verdict(action), action["by"], undo_hint(desk, action)]))
        desk.screen.frame(action["title"], body, foot, style="blue")


def verdict(action: JsonObject) -> str:
    return ": ".join(filter(None, [standing(action), action["reason"]]))


def undo_hint(desk: Desk, action: JsonObject) -> str:
    return f"{desk.prefix}undo {action['id']}" if action["can_undo"] else ""


async def waiting(desk: Desk) -> list[JsonObject]:
    return list((await desk.get("/actions", state="pending"))["actions"])


async def decide(desk: Desk, action_id: str, decision: str) -> JsonObject:
    settled: JsonObject = await desk.post(f"{item('actions', action_id)}/{decision}")
    return settled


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
