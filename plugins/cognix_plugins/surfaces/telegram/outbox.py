"""Delivers the outbox: each finished message, and each change of a card."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial

import trio

from cognix.client import ApiError
from cognix.plugin import Delivery, JsonObject

from .._shared.as_typed import doubted_message
from .._shared.records import item
from . import cards, views, voice
from .desk import SURFACE, Desk
from .post import Post
from .preview import Preview


class Outbox:
    def __init__(self, desk: Desk, preview: Preview) -> None:
        self._desk = desk
        self._chat = desk.chat
        self._state = desk.state
        self._preview = preview

    async def deliver(self, delivery: Delivery) -> None:
        data, silent = delivery.data, delivery.silent
        if delivery.event == "action.changed":
            return await self._action(data["id"], silent)
        if data["role"] == "owner":
            return await self._question(data)
        if data["role"] == "notice":
            return await self._notice(data, silent)
        saved = self._state.now
        if saved.turn and data["turn"] == saved.turn and not saved.asked_here:
            silent = True  # the owner is reading it where they asked
        if data["role"] == "assistant":
            return await self._reply(data, silent)
        return await self._note(data, silent)

    async def _question(self, message: JsonObject) -> None:
        here, context = message["surface"] == SURFACE, message["context"]
        spoken_in = context.get("spoken_in") if here and isinstance(context, dict) else None
        self._state.change(turn=message["turn"], asked_here=here, spoken_in=spoken_in)
        if not here:
            await self._send(message["id"], views.question(message), silent=True)
        elif spoken_in:
            await self._send(message["id"], views.spoken_question(message), silent=True)

    async def _reply(self, message: JsonObject, silent: bool) -> None:
        posts = await trio.to_thread.run_sync(views.reply, message)
        await self._send(message["id"], posts, silent)
        await self._preview.retire(message["id"])
        saved = self._state.now
        if saved.spoken_in and saved.turn == message["turn"]:
            if message["outcome"] == "completed" and (
                ogg := await voice.speak(self._desk, message["text"], saved.spoken_in)
            ):
                await self._chat.insist(partial(self._chat.send_voice, ogg, silent=True))
            self._state.change(spoken_in=None)

    async def _note(self, message: JsonObject, silent: bool) -> None:
        if message["kind"] == "agent":
            name = (await self._find("agents", message["agent"])).get("name", "Agent")
            posts = await trio.to_thread.run_sync(views.agent_run, message, name)
            return await self._send(message["id"], posts, silent=True)
        action = await self._find("actions", message["action"]) if message["action"] else {}
        can_undo = action.get("can_undo", False)
        keep = partial(self._state.remember, f"undo:{message['action']}") if can_undo else None
        silent = silent or bool(action.get("agent"))  # its request has sounded already
        doubted = doubted_message(message)
        hint = self._desk.originals.offer(doubted) if doubted else ""
        posts = views.note(message, can_undo=can_undo, hint=hint)
        await self._send(message["id"], posts, silent, keep)
        if message["kind"] == "stopped" and message["outcome"]:  # a reply that never began
            await self._preview.retire(message["id"])
        return None

    async def _notice(self, message: JsonObject, silent: bool) -> None:
        """One that has grown is sent again, to be noticed, and takes the place of the old one."""
        key, earlier = message["id"], self._state.now.posts.get(message["id"])
        version = zlib.crc32(message["text"].encode())
        keep = partial(self._state.remember, key)
        await self._send(f"{key}:{version}", views.notice(message), silent, keep)
        if earlier and earlier != self._state.now.posts.get(key):
            await self._chat.delete(earlier)

    async def _action(self, action_id: str, silent: bool) -> None:
        """Shows the card as it is now, which may be later than the entry."""
        if not (action := await self._find("actions", action_id)):
            return
        allowed = f"allowed:{action_id}"  # an agent's request, whose result may never be known
        card = self._state.now.cards.get(action_id) or self._state.now.posts.get(allowed)
        if action["state"] == "pending" and not card:
            agent = await self._find("agents", action["agent"]) if action["agent"] else {}
            posts = cards.draw(action, await self._desk.zone(), agent.get("message"))
            await self._send(action_id, posts, silent, partial(self._state.open_card, action_id))
        elif action["state"] != "pending" and card:
            closed = cards.draw(action, await self._desk.zone())[-1]
            await self._chat.insist(partial(self._chat.edit, card, closed))
            self._state.forget(allowed)
            if action["verdict"] == "Allowed":
                self._state.remember(allowed, card)
            if action["state"] != "running":
                self._state.close_card(action_id)
        receipt, shown = f"undo:{action_id}", self._state.now.posts
        if receipt in shown and action["state"] not in ("applied", "running"):
            await self._chat.remove_buttons(shown[receipt])
            self._state.forget(receipt)

    async def _send(
        self,
        name: str,
        posts: Sequence[Post],
        silent: bool,
        keep: Callable[[int], None] | None = None,
    ) -> None:
        """After a crash it goes on from where it was. `keep` is given its last message."""
        saved = self._state.now
        for number in range(saved.sent if saved.sending == name else 0, len(posts)):
            send = partial(self._chat.send, posts[number], silent=silent or number > 0)
            if (message := await self._chat.insist(send)) is None:
                # The rest goes with it: a card with a gap must not get its buttons.
                return self._desk.say("Telegram rejected a message. Read it on another surface.")
            if keep and number == len(posts) - 1:
                keep(message)
            self._state.change(sending=name, sent=number + 1)
        return None

    async def _find(self, collection: str, item_id: str) -> JsonObject:
        """Empty if it is gone, which must not hold up the entries behind it."""
        try:
            return dict(await self._desk.get(item(collection, item_id)))
        except ApiError as error:
            if error.status != 404:
                raise
            return {}
