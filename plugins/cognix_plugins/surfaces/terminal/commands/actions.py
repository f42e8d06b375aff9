"""Commands that decide a card, undo a change or list what was done."""

from cognix.client import Card

from ..cards import draw, undo_hint, verdict
from ..dialogs import agrees
from ..terminal import CommandError, Terminal

_ACTIVITY_ROWS = 20


async def confirm(term: Terminal, words: str) -> None:
    card = await _card(term, "confirm", words)
    if card.state == "pending" and not await _has_read(term, card, named=bool(words)):
        raise CommandError(f"Nothing was run. To run this card: {term.prefix}confirm {card.id}")
    await _run(term, card)


async def deny(term: Terminal, words: str) -> None:
    card = await _card(term, "deny", words)
    _report(term, await term.decide(card.id, "deny"), wanted="denied")


async def undo(term: Terminal, words: str) -> None:
    action = await term.decide(words or (await _last_change(term)).id, "undo")
    if action.state == "applied" and action.undo_card:
        await _ask_before_undoing(term, await term.card(action.undo_card))
    else:
        _report(term, action, wanted="undone")


async def show(term: Terminal, words: str) -> None:
    actions = [await term.card(words)] if words else await term.cards(state="pending")
    for action in actions:
        draw(term, action)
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
    applied = await term.cards(state="applied")
    changes = [action for action in applied if action.risk > 0 and not action.undoes]
    if not changes:
        raise CommandError("There is nothing to undo.")
    if not (changes[-1].can_undo or changes[-1].undo_card):
        raise CommandError(f"The last change cannot be undone: {changes[-1].title}")
    return changes[-1]


async def _ask_before_undoing(term: Terminal, card: Card) -> None:
    """An Undo that deletes something has a card of its own."""
    if card.id not in term.shown:
        draw(term, card)
    if term.in_chat or not (term.interactive and await agrees("Run it?")):
        raise CommandError(f"Nothing is undone yet. To go on: {term.prefix}confirm {card.id}")
    await _run(term, card)


async def _run(term: Terminal, card: Card) -> None:
    _report(term, await term.decide(card.id, "confirm"), wanted="applied")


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


async def _has_read(term: Terminal, card: Card, *, named: bool) -> bool:
    """Whether the owner's word can be taken for this very card. Draws it if there is doubt."""
    # A card beside the thread comes unasked and waits for hours: a bare word may be for another.
    was_read = card.id in term.shown if named else card.id in term.seen and not card.beside
    if term.in_chat and was_read:
        return True
    draw(term, card)
    if term.in_chat:
        return False
    return await agrees("Run it?") if term.interactive else named


def _report(term: Terminal, action: Card, *, wanted: str) -> None:
    if term.in_chat:
        return  # the thread's own events tell of it
    line = f"{action.title} · {verdict(action)}"
    if action.state != wanted:
        raise CommandError(line)
    term.screen.show(" · ".join(filter(None, [line, undo_hint(term, action)])))
