"""Typing, then the reply as it grows. Any of it may be dropped: the outbox has the last word."""

from contextlib import aclosing, suppress

import trio

from cognix.plugin import JsonObject

from . import views
from .api import TelegramError
from .desk import SURFACE, Desk
from .post import Post

FIRST_STEP = 1.5
LONGEST_STEP = 4.0  # "typing" lasts five seconds

_KEY = "preview"


class Preview:
    """A silent message with a Stop button. The reply replaces it, since an edit makes no sound."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._changed = trio.Event()
        self._lock = trio.Lock()
        self._shown: tuple[str, Post] | None = None
        self._delivered: str | None = None

    async def run(self) -> None:
        async with trio.open_nursery() as tasks:
            tasks.start_soon(self._listen, (await self._desk.get("/thread", limit=0))["cursor"])
            while True:
                self._changed = trio.Event()
                if reply := await self._growing():
                    await self._follow(reply["id"])
                else:
                    await self._changed.wait()

    async def retire(self, delivered: str) -> None:
        """This reply has arrived whole. A preview that a crash left behind goes too."""
        self._delivered = delivered
        async with self._lock:
            if not self._shown or self._shown[0] == delivered:
                await self._remove()

    async def _listen(self, cursor: int) -> None:
        async with aclosing(self._desk.client.events(cursor)) as events:
            async for event in events:
                if event.name in ("turn.changed", "reset"):
                    self._changed.set()

    async def _growing(self) -> JsonObject | None:
        """The reply that is being written, if its question came from here."""
        thread = await self._desk.get("/thread")
        ours = [message for message in thread["messages"] if message["turn"] == thread["turn"]]
        if thread["state"] != "working" or all(it["surface"] != SURFACE for it in ours):
            return None
        return next((it for it in ours if it["role"] == "assistant" and not it["outcome"]), None)

    async def _follow(self, reply_id: str) -> None:
        step = FIRST_STEP
        while True:
            await self._desk.chat.show_typing()
            await trio.sleep(step)
            step = min(step * 1.1, LONGEST_STEP)
            if not (reply := await self._growing()) or reply["id"] != reply_id:
                return
            post = await trio.to_thread.run_sync(views.preview, reply)
            async with self._lock:
                if reply_id != self._delivered and (reply_id, post) != self._shown:
                    with suppress(TelegramError):
                        await self._show(reply_id, post)

    async def _show(self, reply_id: str, post: Post) -> None:
        chat, state = self._desk.chat, self._desk.state
        if self._shown and self._shown[0] == reply_id and _KEY in state.now.posts:
            await chat.edit(state.now.posts[_KEY], post)
        else:
            await self._remove()
            state.remember(_KEY, await chat.send(post, silent=True))
        self._shown = reply_id, post

    async def _remove(self) -> None:
        chat, state = self._desk.chat, self._desk.state
        self._shown = None
        if message := state.now.posts.get(_KEY):
            await chat.delete(message)
            state.forget(_KEY)
