"""Keeps the message of each open card as the card stands."""

from contextlib import suppress
from functools import partial

import trio

from cognix.client import ApiError, Card

from .._shared.api import is_request
from . import cards
from .api import TelegramError
from .connection import Connection
from .post import Post

PROGRESS_SECONDS = 3.0


async def posts_of(conn: Connection, card: Card) -> list[Post]:
    run = None
    if card.agent and is_request(card) and card.state == "pending":
        with suppress(ApiError):  # it may be gone
            run = (await conn.agent(card.agent)).message
    left_out = conn.state.now.left_out.get(card.id)
    return cards.draw(card, await conn.zone(), await conn.page(), run, left_out)


async def redraw(conn: Connection, card_id: str, message: int) -> None:
    """Edit a card's last message, and keep trying."""
    await conn.chat.retry(partial(_edit, conn, card_id, message))


async def take_away(conn: Connection, card_id: str) -> None:
    """Delete all the messages of an agent's card."""
    saved = conn.state.now
    for message in dict.fromkeys([*saved.card_parts.get(card_id, ()), saved.cards.get(card_id)]):
        if message:
            await conn.chat.delete(message)
    conn.state.close_card(card_id)


async def bring_down(conn: Connection, card: Card) -> None:
    """Move an agent's waiting card to the end of the chat."""
    earlier = conn.state.now.card_parts.get(card.id, [])
    for post in await posts_of(conn, card):
        if not (message := await conn.chat.retry(partial(conn.chat.send, post, silent=True))):
            return
        conn.state.add_card_part(card.id, message)
        conn.state.open_card(card.id, message)
    for old in earlier:
        await conn.chat.delete(old)
    if (await conn.card(card.id)).state != "pending":  # it was decided meanwhile
        await take_away(conn, card.id)


async def show_progress(conn: Connection, card_id: str) -> None:
    """Edit a plan's message until it has ended. Any such edit may be dropped."""
    shown = None
    while True:
        await trio.sleep(PROGRESS_SECONDS)
        message = conn.state.now.cards.get(card_id)
        if not (message and (progress := (await conn.card(card_id)).progress)):
            return
        if progress != shown:
            with suppress(TelegramError):
                await _edit(conn, card_id, message)
                shown = progress


async def _edit(conn: Connection, card_id: str, message: int) -> None:
    async with conn.redrawing:  # so that an older form never lands on a newer one
        await conn.chat.edit(message, (await posts_of(conn, await conn.card(card_id)))[-1])
