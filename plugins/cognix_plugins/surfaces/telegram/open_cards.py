"""Keeps the message of each open card as the card stands."""

from contextlib import suppress
from functools import partial

import trio

from cognix.client import ApiError, Card

from . import cards
from .api import TelegramError
from .connection import Connection
from .post import Post

PROGRESS_SECONDS = 3.0


async def posts_of(conn: Connection, card: Card) -> list[Post]:
    run = None
    if card.agent and card.state == "pending":
        with suppress(ApiError):  # it may be gone
            run = (await conn.agent(card.agent)).message
    left_out = conn.state.now.left_out.get(card.id)
    return cards.draw(card, await conn.zone(), await conn.page(), run, left_out)


async def redraw(conn: Connection, card_id: str, message: int) -> None:
    """Edit a card's last message, and keep trying."""
    await conn.chat.retry(partial(_edit, conn, card_id, message))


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
