"""Commands that decide a card, undo a change or list what was done."""

import re

from cognix.client import Agent, Card

from ..._shared.api import is_edits, steps_in
from ..._shared.steps import numbers
from ..addressing import agent_named, card_of, only_card, waiting_for
from ..cards import draw, undo_hint, verdict
from ..dialogs import agrees
from ..progress import carry_out
from ..review import (
    ONLY,
    OPTION,
    SKIP,
    Decision,
    open_card,
    option_named,
    review,
    steps_named,
    steps_to_skip,
)
from ..terminal import CommandError, Terminal
from ..words import split_word

_ACTIVITY_ROWS = 20
_LIKE_AN_ID = re.compile(r"a_\S*|\w*[0-9a-f]{8}\w*")


async def confirm(term: Terminal, words: str) -> None:
    agent, words = agent_named(await term.agents(), words)
    name, *skipped = SKIP.split(OPTION.sub("", words), maxsplit=1)
    if (name := name.strip()) and agent:
        raise term.usage_error("confirm")
    card = await (card_of(term, agent) if agent else only_card(term, "confirm", name))
    skip = steps_to_skip(card, skipped[0]) if skipped else set()
    wish = Decision(True, skip, option=option_named(card, OPTION.findall(words)))
    if card.state != "pending" or (term.in_chat and _was_read(term, card, name, agent)):
        return await _run(term, card, wish)
    draw(term, card, skip=skip)
    if name and not (term.in_chat or term.interactive):
        return await _run(term, card, wish)
    return await _ask(term, card, wish, "Nothing was run. To run this card")


async def deny(term: Terminal, words: str) -> None:
    agent, reason = agent_named(await term.agents(), words)
    name, reason = ("", reason) if agent else split_word(words)
    if not agent and term.in_chat and not _LIKE_AN_ID.fullmatch(name):
        name, reason = "", words
    elif not agent and reason.startswith("a_"):
        name = words
    card = await (card_of(term, agent) if agent else only_card(term, "deny", name))
    if is_edits(card) and not name and card.id not in term.seen:  # it may be meant for a request
        draw(term, card)
        if not (term.interactive and not term.in_chat and await agrees("Drop these edits?")):
            raise CommandError(f"Nothing was dropped. To drop them: {term.prefix}deny {card.id}")
    await _deny(term, card, reason)


async def undo(term: Terminal, words: str) -> None:
    agent, words = agent_named(await term.agents(), words)
    name, *named = map(str.strip, ONLY.split(words, maxsplit=1))
    if agent and name:
        raise term.usage_error("undo")
    if agent and not (name := agent.edits or ""):
        raise CommandError(f"The last run of the agent {agent.name} has no edits to undo.")
    change = await term.card(name) if name else await _last_change(term)
    only = {"only": sorted(steps_named(change, named[0]))} if named else {}
    action = await carry_out(term, change, "undo", **only)
    if only and not action.undo_card and steps_in(action, "undone") >= {*only["only"]}:
        return _report(term, action, wanted=action.state)
    if not action.undo_card or action.state == "undone":
        return _report(term, action, wanted="undone")
    card = await term.card(action.undo_card)  # an Undo that deletes something asks first
    if card.id not in term.shown:
        draw(term, card)
    return await _ask(term, card, Decision(True), "Nothing is undone yet. To go on")


async def stop(term: Terminal, words: str) -> None:
    if not await term.stop_work():
        raise CommandError("Nothing is running.")
    if not term.in_chat:
        term.screen.show("Stopped.")


async def show(term: Terminal, words: str) -> None:
    agent, steps = agent_named(await term.agents(), words)
    if agent:
        return await _show_agents(term, agent, steps)
    name, steps = split_word(words)
    if not _LIKE_AN_ID.fullmatch(name) and (name == "all" or name[:1].isdigit()):
        name, steps = "", words
    if words:
        return open_card(term, await only_card(term, "show", name), steps)
    actions = await term.cards(state="pending")
    for action in actions:
        open_card(term, action, "")
    if not actions:
        term.screen.show("No card is waiting.")
    return None


async def _show_agents(term: Terminal, agent: Agent, steps: str) -> None:
    """Its waiting cards, or else the edits of its last run."""
    cards = await waiting_for(term, agent) or (
        [await term.card(agent.edits)] if agent.edits else []
    )
    for card in cards:
        open_card(term, card, steps)
    if not cards:
        term.screen.show(f"The agent {agent.name} has no card waiting, and no edits.")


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


async def _ask(term: Terminal, card: Card, wish: Decision, otherwise: str) -> None:
    """Ask about a card that is drawn, if this is a shell with someone at it."""
    if term.interactive and not term.in_chat:
        decision = await review(term, card, wish.skip, wish.option)
        if decision.confirmed:
            return await _run(term, card, decision)
        if decision.reason:
            return await _deny(term, card, decision.reason)
    flags = f" --skip {numbers(wish.skip)}" if wish.skip else ""
    flags += f" --{wish.option}" if wish.option else ""
    handle = term.handle(card) if term.interactive else card.id
    raise CommandError(f"{otherwise}: {term.prefix}confirm {handle}{flags}")


async def _run(term: Terminal, card: Card, wish: Decision) -> None:
    action = await carry_out(term, card, "confirm", skip=sorted(wish.skip), option=wish.option)
    if action.undoes and action.state == "applied":
        undone = await term.card(action.undoes)
        return _report(term, undone, wanted=undone.state)
    return _report(term, action, wanted="applied")


async def _deny(term: Terminal, card: Card, reason: str) -> None:
    _report(term, await term.decide(card.id, "deny", reason=reason), wanted="denied")


def _was_read(term: Terminal, card: Card, card_id: str, agent: Agent | None) -> bool:
    """Whether the owner's word in the chat can be taken for this very card."""
    if card_id:
        return card.id in term.shown
    # A card beside the thread comes unasked and waits for hours: a bare word may be for another.
    return card.id in term.seen and (bool(agent) or not card.beside)


def _report(term: Terminal, action: Card, *, wanted: str) -> None:
    if term.in_chat:
        return  # the thread's own events tell of it
    line, hint = f"{action.title} · {verdict(action)}", undo_hint(term, action)
    if action.state != wanted:
        raise CommandError(f"{line}\n{hint}".strip())
    term.screen.show(" · ".join(filter(None, [line, hint])))
    if is_edits(action) and action.note and wanted != "denied":
        term.screen.hint(action.note)
