"""How a card looks in Telegram. It is drawn from the stored action alone."""

from datetime import tzinfo

from cognix.client import Card

from .._shared.api import call_of, diff_of
from .post import CARD_MARK, Button, Post, with_buttons
from .text import MAX_UNITS, Text, join, split

CARD_MESSAGES = 4
_VERDICT_CHARACTERS = 200
_CARD_UNITS = MAX_UNITS - 2 * _VERDICT_CHARACTERS - 2


def draw(card: Card, zone: tzinfo | None, run: str | None = None) -> list[Post]:
    """A card as it stands. Whatever its state, only the last message differs.

    `run` is the run of the agent that asks.
    """
    pieces = _pieces(card)
    buttons = [Button(label, verb, card.id) for verb, label in card.buttons.items()]
    if run:
        buttons.append(Button("Stop the agent", "halt", run))
    foot = f"Expires at {card.expires_at.astimezone(zone):%H:%M}." if card.expires_at else ""
    if len(pieces) > CARD_MESSAGES:
        pieces, foot = pieces[:1], too_long(card)
        buttons = [button for button in buttons if button.verb != "confirm"]
    if card.state == "pending":
        foot = "\n".join(filter(None, [card.note, foot]))
    else:
        foot, buttons = verdict(card), []  # Undo is on the receipt
    pieces[-1:] = split(join("\n\n", [pieces[-1], Text.styled(foot, "bold")]))
    return with_buttons(pieces, buttons)


def is_shown_whole(card: Card) -> bool:
    return len(_pieces(card)) <= CARD_MESSAGES


def too_long(card: Card) -> str:
    return (
        "This card is too long to show whole, so it cannot be confirmed here. "
        f"Read it on the web page, or with `cognix show {card.id}`."
    )


def verdict(card: Card) -> str:
    text = f"{card.headline} ({card.by}). {card.reason or ''}".strip()
    return text if len(text) <= _VERDICT_CHARACTERS else f"{text[: _VERDICT_CHARACTERS - 1]}…"


def _pieces(card: Card) -> list[Text]:
    parts = [
        join(" ", [CARD_MARK, Text.styled(card.title, "bold", "underline")]),
        Text.styled(call_of(card), "pre"),
        Text.styled(diff_of(card), "pre"),
    ]
    return list(split(join("\n\n", parts), _CARD_UNITS))
