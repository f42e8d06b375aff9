"""Delivers the outbox: each finished message, and each change of a card."""

import zlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

import trio

from cognix.client import ApiError, Message, Notice, as_record
from cognix.plugin import Delivery

from .._shared.as_typed import doubted_message
from . import cards, post, views, voice
from .connection import SURFACE, Connection
from .post import Post
from .preview import Preview

T = TypeVar("T")


class Outbox:
    """Sends each delivery to the owner's chat."""

    def __init__(self, conn: Connection, preview: Preview) -> None:
        self._conn = conn
        self._chat = conn.chat
        self._state = conn.state
        self._preview = preview

    async def deliver(self, delivery: Delivery) -> None:
        silent = delivery.silent
        if delivery.event == "action.changed":
            return await self._action(delivery.data["id"], silent)
        message = as_record(Message, delivery.data)
        if message.role == "owner":
            return await self._question(message)
        if message.notice:
            return await self._notice(message, message.notice, silent)
        saved = self._state.now
        if saved.turn and message.turn == saved.turn and not saved.asked_here:
            silent = True  # the owner is reading it where they asked
        if message.role == "assistant":
            return await self._reply(message, silent)
        return await self._note(message, silent)

    async def _question(self, message: Message) -> None:
        here, context = message.surface == SURFACE, message.context
        spoken_in = context.get("spoken_in") if here and isinstance(context, dict) else None
        self._state.change(turn=message.turn, asked_here=here, spoken_in=spoken_in)
        if not here:
            await self._send(message.id, views.question(message), silent=True)
        elif spoken_in:
            await self._send(message.id, post.posts(views.transcript(message.text)), silent=True)

    async def _reply(self, message: Message, silent: bool) -> None:
        posts = await trio.to_thread.run_sync(views.reply, message)
        await self._send(message.id, posts, silent)
        await self._preview.retire(message.id)
        saved = self._state.now
        if saved.spoken_in and saved.turn == message.turn:
            if message.outcome == "completed" and (
                ogg := await voice.speak(self._conn, message.text, saved.spoken_in)
            ):
                await self._chat.retry(partial(self._chat.send_voice, ogg, silent=True))
            self._state.change(spoken_in=None)

    async def _note(self, message: Message, silent: bool) -> None:
        if message.kind == "agent":
            agent = await _find(self._conn.agent, message.agent)
            name = agent.name if agent else "Agent"
            posts = await trio.to_thread.run_sync(views.agent_run, message, name)
            return await self._send(message.id, posts, silent=True)
        card = await _find(self._conn.card, message.action)
        can_undo = card and card.can_undo
        keep = partial(self._state.remember, f"undo:{message.action}") if can_undo else None
        silent = silent or bool(card and card.agent)  # its request has sounded already
        doubted = doubted_message(message)
        hint = self._conn.originals.offer(doubted) if doubted else ""
        posts = views.note(message, card, hint)
        await self._send(message.id, posts, silent, keep)
        if message.kind == "stopped" and message.outcome:  # a reply that never began
            await self._preview.retire(message.id)
        return None

    async def _notice(self, message: Message, notice: Notice, silent: bool) -> None:
        """Send a notice. One that has grown is sent again, and the old message is deleted."""
        key, earlier = message.id, self._state.now.posts.get(message.id)
        version = zlib.crc32(message.text.encode())
        keep = partial(self._state.remember, key)
        await self._send(f"{key}:{version}", views.notice(message, notice), silent, keep)
        if earlier and earlier != self._state.now.posts.get(key):
            await self._chat.delete(earlier)

    async def _action(self, action_id: str, silent: bool) -> None:
        """Shows the card as it is now, which may be later than the entry."""
        if not (action := await _find(self._conn.card, action_id)):
            return
        allowed = f"allowed:{action_id}"  # an agent's request, whose result may never be known
        card = self._state.now.cards.get(action_id) or self._state.now.posts.get(allowed)
        if action.state == "pending" and not card:
            agent = await _find(self._conn.agent, action.agent)
            posts = cards.draw(action, await self._conn.zone(), agent.message if agent else None)
            await self._send(action_id, posts, silent, partial(self._state.open_card, action_id))
        elif action.state != "pending" and card:
            closed = cards.draw(action, await self._conn.zone())[-1]
            await self._chat.retry(partial(self._chat.edit, card, closed))
            if allowed in self._state.now.posts:
                self._state.forget(allowed)
            if action.verdict == "Allowed":
                self._state.remember(allowed, card)
            if action.state != "running":
                self._state.close_card(action_id)
        receipt, shown = f"undo:{action_id}", self._state.now.posts
        if receipt in shown and action.state not in ("applied", "running"):
            await self._chat.remove_buttons(shown[receipt])
            self._state.forget(receipt)

    async def _send(
        self,
        name: str,
        posts: Sequence[Post],
        silent: bool,
        keep: Callable[[int], None] | None = None,
    ) -> None:
        """Send posts, going on after a crash from where it was. `keep` gets the last one's id."""
        saved = self._state.now
        for number in range(saved.sent if saved.sending == name else 0, len(posts)):
            send = partial(self._chat.send, posts[number], silent=silent or number > 0)
            if (message := await self._chat.retry(send)) is None:
                # The rest goes with it: a card with a gap must not get its buttons.
                return self._conn.say("Telegram rejected a message. Read it on another surface.")
            if keep and number == len(posts) - 1:
                keep(message)
            self._state.change(sending=name, sent=number + 1)
        return None


async def _find(read: Callable[[str], Awaitable[T]], record_id: str | None) -> T | None:
    """Read a record. One that is gone gives None, so it does not hold up later deliveries."""
    try:
        return await read(record_id) if record_id else None
    except ApiError as error:
        if error.status != 404:
            raise
        return None
