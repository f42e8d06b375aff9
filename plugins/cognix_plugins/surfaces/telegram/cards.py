"""How a card looks in Telegram. It is drawn from the stored action alone."""

from collections.abc import Collection
from datetime import tzinfo
from itertools import islice

from cognix.client import Card, PlanStep

from .._shared.api import call_of, diff_of, own_words, starts_agent, steps_in
from .._shared.steps import numbers
from .post import CARD_MARK, Button, Post
from .text import MAX_UNITS, Text, join, split

CARD_MESSAGES = 4
MOST_STEPS = 90
"""Each has a button, and a message may have a hundred."""
_VERDICT_CHARACTERS = 200
_CARD_UNITS = MAX_UNITS - 2 * _VERDICT_CHARACTERS - 2


def draw(
    card: Card,
    zone: tzinfo | None,
    page: str,
    run: str | None = None,
    left_out: Collection[int] | None = None,
) -> list[Post]:
    """A card as it stands. Whatever its state, only the last message differs.

    `page` is the web page's address, and `run` the run of the agent that asks. A plan's steps
    come before that last message, which has a button for each of them once `left_out` is given.
    """
    if card.steps and card.state != "pending":
        stop = [Button(card.buttons["stop"], "end", card.id)] if "stop" in card.buttons else []
        state = Text.styled(card.progress or verdict(card), "bold")
        return [Post(next(split(join("\n\n", [_head(card), state]))), stop)]
    pieces, grid = _pieces(card), []
    buttons = [Button(label, verb, card.id) for verb, label in card.buttons.items()]
    buttons[1:1] = (
        Button(label, "option", f"{card.id}:{at}") for at, label in enumerate(card.options.values())
    )
    if run:
        buttons.append(Button("Stop the agent", "halt", run))
    foot = f"Expires at {card.expires_at.astimezone(zone):%H:%M}." if card.expires_at else ""
    if not is_shown_whole(card):
        pieces, foot = [_counts(card)] if card.steps else pieces[:1], too_long(card, page)
        buttons = [button for button in buttons if button.verb not in ("confirm", "option")]
    elif card.steps:
        pieces.append(_head(card))
        if left_out is not None:
            grid = _step_buttons(card, left_out)
            foot += f"\nLeft out: {numbers(left_out) or 'none. Tap the number of a step'}."
        elif len(steps_in(card, "pending")) > 1:
            label = "Leave files out" if card.agent else "Leave steps out"
            buttons.append(Button(label, "choose", card.id))
    if card.state == "pending":
        foot = "\n".join(filter(None, [card.note, foot]))
    else:
        foot, buttons = verdict(card), []  # Undo is on the receipt
    pieces[-1:] = split(join("\n\n", [pieces[-1], Text.styled(foot, "bold")]))
    return [*map(Post, pieces[:-1]), Post(pieces[-1], buttons, grid)]


def is_shown_whole(card: Card) -> bool:
    return len(card.steps) <= MOST_STEPS and len(_pieces(card)) <= CARD_MESSAGES


def too_long(card: Card, page: str) -> str:
    return (
        "This card is too long to show whole, so it cannot be confirmed here. "
        f"Read it with `cognix show {card.id}`, or on the web page: {page}"
    )


def verdict(card: Card) -> str:
    text = f"{card.headline} ({card.by}). {card.reason or ''}".strip()
    return text if len(text) <= _VERDICT_CHARACTERS else f"{text[: _VERDICT_CHARACTERS - 1]}…"


def _head(card: Card) -> Text:
    title = join(" ", [CARD_MARK, Text.styled(own_words(card), "bold", "underline")])
    return join("\n", [title, _thing(card)])


def _thing(card: Card | PlanStep) -> Text:
    """Anyone may have written its title. In code, Telegram makes no link or command of that."""
    if not card.thing:
        return Text()
    return join("\n", [Text.styled(f"“{card.thing.title}”", "code"), card.thing.url])


def _counts(card: Card) -> Text:
    return join("\n\n", [_head(card), Text.styled("\n".join(card.counts), "pre")])


def step_text(number: int, step: PlanStep) -> Text:
    change = Text.styled(diff_of(step) or call_of(step), "pre")
    left_out = (
        Text.styled(f"Left out: {step.reason}", "bold")
        if step.reason and step.state == "skipped"
        else None
    )
    mark = "[no Undo] " if step.state == "pending" and not step.reversible else ""
    head = f"{number}. {mark}{own_words(step)}"
    return join("\n", [head, left_out, _thing(step), change, step.note])


def _step_buttons(card: Card, left_out: Collection[int]) -> list[Button]:
    """Each says what it does and toggles nothing, so that a double tap counts once."""
    return [
        Button(f"✗ {at + 1}", "keep", f"{card.id}:{at}")
        if at in left_out
        else Button(f"✓ {at + 1}", "leave", f"{card.id}:{at}")
        for at in sorted(steps_in(card, "pending"))
    ]


def _pieces(card: Card) -> list[Text]:
    """The card's messages, up to one more than it may have."""
    if card.steps:
        steps = enumerate(card.steps[:MOST_STEPS], start=1)
        parts = [_counts(card), *(step_text(number, step) for number, step in steps)]
    else:
        call = "" if starts_agent(card) else call_of(card)
        parts = [_head(card), Text.styled(call, "pre"), Text.styled(diff_of(card), "pre")]
    return list(islice(split(join("\n\n", parts), _CARD_UNITS), CARD_MESSAGES + 1))
