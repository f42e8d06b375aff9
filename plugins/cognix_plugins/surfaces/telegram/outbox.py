"""Delivers the outbox: each finished message, and each change of a card."""

import zlib
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import trio
from attrs import evolve

from cognix.client import ApiError, Card, File, Message, Notice, as_record
from cognix.plugin import Delivery

from .._shared.api import action_of, is_edits
from .._shared.as_typed import doubted_message
from .._shared.runs import is_routine
from . import files, open_cards, post, run_view, views, voice
from .connection import SURFACE, Connection
from .post import Post
from .preview import Preview
from .runs import Runs

T = TypeVar("T")


class Outbox:
    """Sends each delivery to the owner's chat."""

    def __init__(self, conn: Connection, preview: Preview, runs: Runs, tasks: trio.Nursery) -> None:
        self._conn = conn
        self._chat = conn.chat
        self._state = conn.state
        self._preview = preview
        self._runs = runs
        self._tasks = tasks
        self._followed: set[str] = set()
        for action_id in conn.state.now.cards:  # a plan may still be running
            self._follow(action_id)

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
        await self._send_with_links(message, [*posts, *message.files], silent)
        await self._preview.retire(message.id)
        saved = self._state.now
        if saved.spoken_in and saved.turn == message.turn:
            if message.outcome == "completed" and (
                ogg := await voice.speak(self._conn, message.text, saved.spoken_in)
            ):
                await self._chat.retry(
                    partial(self._chat.send_file, "voice", "reply.ogg", ogg, silent=True)
                )
            self._state.change(spoken_in=None)

    async def _note(self, message: Message, silent: bool) -> None:
        if message.kind == "agent":
            return await self._run(message)
        if message.kind == "agent_ended":
            return await self._end_of_run(message, silent)
        if message.kind == "card_waits":
            return await self._send_with_links(message, [*views.note(message, None)], silent)
        card = await _find(self._conn.card, message.action)
        if card and card.agent and self._is_in_its_run(card):
            return None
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

    async def _run(self, run: Message) -> None:
        await self._runs.show(run.id)
        agent = await _find(self._conn.agent, run.agent)
        name = agent.name if agent else "Agent"
        posts = await trio.to_thread.run_sync(run_view.long_answer, run, name)
        await self._send(run.id, posts, True, each=partial(self._runs.add_message, run.id))

    async def _end_of_run(self, note: Message, silent: bool) -> None:
        """One line that sounds and leads to the run, unless the card of its edits has sounded."""
        run_id = note.context.get("run", "") if isinstance(note.context, dict) else ""
        edits = self._state.now.runs.get(run_id, {}).get("edits")
        if edits and self._state.now.posts.get(f"reviewed:{edits}"):
            return
        shown = next(iter(self._runs.messages_of(run_id)), None)
        posts = [evolve(it, answers=shown) for it in views.note(note, None)]
        await self._send(note.id, posts, silent, each=partial(self._runs.add_message, run_id))

    def _is_in_its_run(self, card: Card) -> bool:
        """Whether the message of its run is receipt enough."""
        return bool(self._runs.run_with(card)) if is_edits(card) else is_routine(card)

    async def _agents_card(self, card: Card, silent: bool) -> None:
        """It is in the chat while it waits or runs, under the message of its run."""
        is_new = card.state == "pending" and card.id not in self._state.now.cards
        with suppress(ApiError):  # its agent may be gone
            if is_edits(card):
                await self._runs.show_edits(card)
            elif is_new:
                await self._runs.show((await self._conn.agent(card.agent or "")).message or "")
        if is_new:
            posts = await open_cards.posts_of(self._conn, card)
            keep = partial(self._state.open_card, card.id)
            await self._send(
                card.id, posts, silent, keep, partial(self._state.add_card_part, card.id)
            )
            if is_edits(card):
                self._state.remember(f"reviewed:{card.id}", self._state.now.cards.get(card.id, 0))
        elif card.progress and (shown := self._state.now.cards.get(card.id)):
            await open_cards.redraw(self._conn, card.id, shown)
            self._follow(card.id)
        elif card.state != "pending":
            await open_cards.take_away(self._conn, card.id)

    async def _send_with_links(
        self, message: Message, parts: list[Post | File], silent: bool
    ) -> None:
        """Send a message, and then again each card or receipt that it leads to."""
        await self._send(message.id, parts, silent)
        for action_id in dict.fromkeys(filter(None, map(action_of, message.links))):
            if not (card := await _find(self._conn.card, action_id)):
                continue
            if card.state == "pending" and card.agent:
                await open_cards.bring_down(self._conn, card)
                continue
            if card.state == "pending":
                parts += await open_cards.posts_of(self._conn, card)
                keep = partial(self._state.open_card, card.id)
            else:
                parts += views.receipt(card)
                keep = partial(self._state.remember, f"undo:{card.id}")
            earlier = self._message_with_buttons(card)
            await self._send(message.id, parts, silent, keep)
            if earlier and earlier != self._message_with_buttons(card):
                await self._chat.remove_buttons(earlier)

    def _message_with_buttons(self, card: Card) -> int | None:
        saved = self._state.now
        is_open = card.state == "pending"
        return saved.cards.get(card.id) if is_open else saved.posts.get(f"undo:{card.id}")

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
        await (self._agents_card if action.agent else self._card)(action, silent)
        receipt, shown = f"undo:{action_id}", self._state.now.posts
        if receipt in shown and not (
            action.can_undo or action.undo_card or action.state == "running"
        ):
            await self._chat.remove_buttons(shown[receipt])
            self._state.forget(receipt)

    async def _card(self, action: Card, silent: bool) -> None:
        action_id, card = action.id, self._state.now.cards.get(action.id)
        runs_alone = action.progress and not action.undo_card  # or that card shows its progress
        if (action.state == "pending" or runs_alone) and not card:
            posts = await open_cards.posts_of(self._conn, action)
            keep = partial(self._state.open_card, action_id)
            name = f"{action_id}:{action.progress}" if runs_alone else action_id
            await self._send(name, posts, silent or bool(runs_alone), keep)
        elif action.state != "pending" and card:
            await open_cards.redraw(self._conn, action_id, card)
            if action.state != "running":
                self._state.close_card(action_id)
        if action.progress:
            self._follow(action_id)

    def _follow(self, action_id: str) -> None:
        async def follow() -> None:
            with suppress(ApiError):  # it may be gone
                await open_cards.show_progress(self._conn, action_id)
            self._followed.remove(action_id)

        if action_id not in self._followed:
            self._followed.add(action_id)
            self._tasks.start_soon(follow)

    async def _send(
        self,
        name: str,
        posts: Sequence[Post | File],
        silent: bool,
        keep: Callable[[int], None] | None = None,
        each: Callable[[int], None] = lambda _: None,
    ) -> None:
        """Send posts, going on after a crash from where it was.

        `each` gets the id of each, and `keep` that of the last.
        """
        saved = self._state.now
        for number in range(saved.sent if saved.sending == name else 0, len(posts)):
            part, quiet = posts[number], silent or number > 0
            if isinstance(part, File):
                await files.send(self._conn, part, silent=quiet)
            elif (
                message := await self._chat.retry(partial(self._chat.send, part, silent=quiet))
            ) is None:
                # The rest goes with it: a card with a gap must not get its buttons.
                return self._conn.say("Telegram rejected a message. Read it on another surface.")
            else:
                each(message)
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
