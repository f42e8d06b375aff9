"""Which agent or card the words of a command are about."""

from collections.abc import Sequence

from cognix.client import Agent, Card

from .cards import draw
from .reply import name_of
from .terminal import CommandError, Terminal


def agent_named(known: Sequence[Agent], words: str) -> tuple[Agent | None, str]:
    """The agent whose id or name the words start with, if any, and the words after that."""
    fits = [
        (key, agent)
        for agent in known
        for key in (agent.id, agent.name)
        if words.startswith(key) and not words[len(key) :][:1].strip()
    ]
    if not fits:
        return None, words
    longest = max((key for key, _ in fits), key=len)
    if len(namesakes := [agent for key, agent in fits if key == longest]) > 1:
        ids = ", ".join(agent.id for agent in namesakes)
        raise CommandError(f"{len(namesakes)} agents have that name. Give an id: {ids}")
    return namesakes[0], words[len(longest) :].strip()


async def waiting_for(term: Terminal, agent: Agent) -> list[Card]:
    return [card for card in await term.cards(state="pending") if card.agent == agent.id]


async def card_of(term: Terminal, agent: Agent) -> Card:
    """The card that an agent's name stands for. Of several it is the oldest, once that is said."""
    if not (cards := await waiting_for(term, agent)):
        raise CommandError(f"No card of the agent {name_of(agent)} is waiting.")
    if term.in_chat and cards[1:] and term.offered != cards[0].id:
        term.offered = cards[0].id
        draw(term, cards[0])
        raise CommandError(
            f"Nothing was done: {len(cards)} of its cards wait. Say it again, for the one above."
        )
    return cards[0]


async def only_card(term: Terminal, command: str, card_id: str) -> Card:
    """The card with that id, or else the only one that waits."""
    if len(card_id.split()) > 1:
        raise CommandError(f"One card at a time: {term.prefix}{command} ID")
    cards = [await term.card(card_id)] if card_id else await term.cards(state="pending")
    if not cards:
        raise CommandError("No card is waiting.")
    if len(cards) > 1:
        term.screen.table((term.handle(card), card.title) for card in cards)
        raise CommandError(f"{len(cards)} cards are waiting. Name one: {term.prefix}{command} ID")
    return cards[0]
