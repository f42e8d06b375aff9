"""Commands that decide a card, undo a change or list what was done."""

import re
from collections.abc import Collection

from cognix.client import Card

from ..._shared.steps import numbers
from ..cards import draw, undo_hint, verdict
from ..progress import carry_out
from ..review import SKIP, open_card, review, steps_to_skip
from ..terminal import CommandError, Terminal
from ..words import split_word

_ACTIVITY_ROWS = 20
_LIKE_AN_ID = re.compile(r"a_\S*|\w*[0-9a-f]{8}\w*")


async def confirm(term: Terminal, words: str) -> None:
    name, *skipped = SKIP.split(words, maxsplit=1)
    card = await _card(term, "confirm", name := name.strip())
    skip = steps_to_skip(card, skipped[0]) if skipped else set()
    if card.state != "pending" or (term.in_chat and _was_read(term, card, named=bool(name))):
        return await _run(term, card, skip)
    draw(term, card, skip=skip)
    if name and not (term.in_chat or term.interactive):
        return await _run(term, card, skip)
    return await _ask(term, card, skip, "Nothing was run. To run this card")


async def deny(term: Terminal, words: str) -> None:
    name, reason = split_word(words)
    if term.in_chat and not _LIKE_AN_ID.fullmatch(name):
        name, reason = "", words
    elif reason.startswith("a_"):
        name = words
    await _deny(term, await _card(term, "deny", name), reason)


async def undo(term: Terminal, words: str) -> None:
    change = await term.card(words) if words else await _last_change(term)
    action = await carry_out(term, change, "undo")
    if not action.undo_card or action.state == "undone":
        return _report(term, action, wanted="undone")
    card = await term.card(action.undo_card)  # an Undo that deletes something asks first
    if card.id not in term.shown:
        draw(term, card)
    return await _ask(term, card, (), "Nothing is undone yet. To go on")


async def stop(term: Terminal, words: str) -> None:
    if not await term.stop_work():
        raise CommandError("Nothing is running.")
    if not term.in_chat:
        term.screen.show("Stopped.")


async def show(term: Terminal, words: str) -> None:
    name, steps = split_word(words)
    if not _LIKE_AN_ID.fullmatch(name) and (name == "all" or name[:1].isdigit()):
        name, steps = "", words
    if words:
        open_card(term, await _card(term, "show", name), steps)
        return
    actions = await term.cards(state="pending")
    for action in actions:
        open_card(term, action, "")
    if not actions:
        term.screen.show("No card is waiting.")


async def activity(term: Terminal, words: str) -> None:
    if words:
        await show(term, words)
        return
    actions = await term.cards(limit=_ACTIVITY_ROWS)
    term.screen.table(
        (
            (a.id, term.time(a.created_at), a.verdict or a.state.capitalize(), f"{a.title}\n{a.by}")
            for a in actions
        ),
        empty="Cognix has not changed anything yet.",
    )
    if actions:
        term.screen.hint(f"{term.prefix}activity ID shows the call and its diff.")


async def _last_change(term: Terminal) -> Card:
    """A plan that stopped halfway counts, whatever stopped it."""
    page = await term.cards()
    while page:
        for action in reversed(page):
            if action.can_undo or action.undo_card:
                return action
            if action.state == "applied" and action.risk > 0 and not action.undoes:
                raise CommandError(f"The last change cannot be undone: {action.title}")
        page = await term.cards(before=page[0].id)
    raise CommandError("There is nothing to undo.")


async def _ask(term: Terminal, card: Card, skip: Collection[int], otherwise: str) -> None:
    """Ask about a card that is drawn, if this is a shell with someone at it."""
    if term.interactive and not term.in_chat:
        decision = await review(term, card, skip)
        if decision.confirmed:
            return await _run(term, card, decision.skip)
        if decision.reason:
            return await _deny(term, card, decision.reason)
    option = f" --skip {numbers(skip)}" if skip else ""
    raise CommandError(f"{otherwise}: {term.prefix}confirm {card.id}{option}")


async def _run(term: Terminal, card: Card, skip: Collection[int]) -> None:
    _report(term, await carry_out(term, card, "confirm", skip=sorted(skip)), wanted="applied")


async def _deny(term: Terminal, card: Card, reason: str) -> None:
    _report(term, await term.decide(card.id, "deny", reason=reason), wanted="denied")


async def _card(term: Terminal, name: str, words: str) -> Card:
    """The one card that a command is about."""
    if len(words.split()) > 1:
        raise CommandError(f"One card at a time: {term.prefix}{name} ID")
    cards = [await term.card(words)] if words else await term.cards(state="pending")
    if not cards:
        raise CommandError("No card is waiting.")
    if len(cards) > 1:
        term.screen.table((card.id, card.title) for card in cards)
        raise CommandError(f"{len(cards)} cards are waiting. Name one: {term.prefix}{name} ID")
    return cards[0]


def _was_read(term: Terminal, card: Card, *, named: bool) -> bool:
    """Whether the owner's word in the chat can be taken for this very card."""
    # A card beside the thread comes unasked and waits for hours: a bare word may be for another.
    return card.id in term.shown if named else card.id in term.seen and not card.beside


def _report(term: Terminal, action: Card, *, wanted: str) -> None:
    if term.in_chat:
        return  # the thread's own events tell of it
    line, hint = f"{action.title} · {verdict(action)}", undo_hint(term, action)
    if action.state != wanted:
        raise CommandError(f"{line}\n{hint}".strip())
    term.screen.show(" · ".join(filter(None, [line, hint])))
