"""Cards. They are drawn from stored actions, and never from a model's words."""

import json

from rich.text import Text

from cognix.client import Card
from cognix.plugin import JsonObject

from .._shared.api import diff_of
from .screen import styled
from .terminal import Terminal

_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_ONE_LINE_CALL = 60


def draw(term: Terminal, card: Card) -> None:
    """Print a card whole: however long it is, the scrollback has the rest."""
    arguments = (_as_lines if card.agent else _as_json)(card.call.arguments)
    body = [styled((card.call.tool, "bold"), (arguments, ""))]
    if card.diff:
        lines = diff_of(card).split("\n")
        body += [Text(), *(styled((line, _DIFF_STYLES.get(line[:1], ""))) for line in lines)]
    body.append(Text())
    if card.state == "pending":
        term.shown.add(card.id)
        if card.note:
            body += [styled((card.note, "yellow")), Text()]
        expiry = f" · expires {term.time(card.expires_at)}" if card.expires_at else ""
        foot = f"{term.prefix}confirm {card.id} · {term.prefix}deny {card.id}{expiry}"
        term.screen.frame(f"{card.headline}: {card.title}", body, foot, style="magenta")
    else:
        foot = " · ".join(filter(None, [verdict(card), card.by, undo_hint(term, card)]))
        term.screen.frame(card.title, body, foot, style="blue")


def verdict(card: Card) -> str:
    return ": ".join(filter(None, [card.headline, card.reason]))


def undo_hint(term: Terminal, card: Card) -> str:
    return f"{term.prefix}undo {card.id}" if card.can_undo else ""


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
