"""Going through a card before deciding it: opening steps, leaving some out, saying why not."""

import re
from collections.abc import Collection

from attrs import frozen

from cognix.client import Card

from .._shared.api import steps_in
from .._shared.steps import numbers, positions
from . import cards
from .dialogs import answer_to, is_yes
from .terminal import CommandError, Terminal
from .words import split_word

SKIP = re.compile(r"(?<!\S)(?:--)?skip(?:=|\s+|$)", re.IGNORECASE)
ONLY = re.compile(r"(?<!\S)(?:--)?only(?:=|\s+|$)", re.IGNORECASE)
OPTION = re.compile(r"(?<!\S)--(?!skip\b)(\S+)")


@frozen
class Decision:
    confirmed: bool
    skip: Collection[int] = ()
    reason: str = ""
    option: str | None = None


def steps_named(card: Card, typed: str) -> set[int]:
    if not card.steps:
        raise CommandError("This card is a single change, and has no steps.")
    try:
        return positions(typed, len(card.steps))
    except ValueError as error:
        raise CommandError(str(error)) from None


def steps_to_skip(card: Card, typed: str) -> set[int]:
    skip = steps_named(card, SKIP.sub(" ", typed))
    if len(skip | steps_in(card, "skipped")) == len(card.steps):
        raise CommandError("That leaves out every step. Deny the card instead.")
    return skip


def option_named(card: Card, typed: list[str]) -> str | None:
    if card.state == "pending" and (typed[1:] or not {*typed} <= card.options.keys()):
        known = " or ".join(f"--{name}" for name in card.options)
        raise CommandError(f"Nothing was run. This card takes {known or 'no such option'}.")
    return typed[0] if typed else None


def open_card(term: Terminal, card: Card, steps: str) -> None:
    if not steps:
        cards.draw(term, card, exact=True)
    elif steps == "all" and card.steps:
        cards.open_steps(term, card, range(len(card.steps)))
    else:
        cards.open_steps(term, card, steps_named(card, steps))


async def review(
    term: Terminal, card: Card, skip: Collection[int] = (), option: str | None = None
) -> Decision:
    """Ask until the owner says yes or no to a card that is drawn."""
    steps = "`show 3` opens a step · `skip 3,5-7` leaves steps out · " if card.steps else ""
    options = "".join(f"`{name}`: {label} · " for name, label in card.options.items())
    term.screen.hint(f"{steps}{options}`no REASON` denies it and says why")
    while True:
        without = f" without {numbers(skip)}" if skip else ""
        how = f" with “{card.options[option]}”" if option else ""
        answer = await answer_to(f"Run it{without}{how}?")
        word, rest = split_word(answer)
        word = word.lower().rstrip(",:.")
        try:
            if is_yes(answer):
                return Decision(True, sorted(skip), option=option)
            if answer in card.options:
                return Decision(True, sorted(skip), option=answer)
            if word in ("", "n", "no"):
                return Decision(False, reason=rest)
            if word == "show":
                open_card(term, card, rest)
            elif SKIP.match(answer):
                skip = () if rest == "none" else steps_to_skip(card, f"{answer} {numbers(skip)}")
            else:
                raise CommandError("Answer y or n.")
        except CommandError as error:
            term.screen.warn(str(error))
