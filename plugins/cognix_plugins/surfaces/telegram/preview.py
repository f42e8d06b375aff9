"""Typing, then the reply as it grows. Any of it may be dropped: the outbox has the last word."""

from collections.abc import Callable
from contextlib import aclosing, suppress

import trio

from cognix.client import Message, Mirror

from . import views
from .api import TelegramError
from .connection import SURFACE, Connection
from .post import Post

FIRST_STEP = 1.5
LONGEST_STEP = 4.0  # "typing" lasts five seconds

_KEY = "preview"


class Preview:
    """A silent message with a Stop button. The reply replaces it, since an edit makes no sound."""

    def __init__(self, conn: Connection, hear: Callable[[object], None]) -> None:
        """`hear` gets each record that an event changes."""
        self._conn = conn
        self._hear = hear
        self._mirror = Mirror()
        self._changed = trio.Event()
        self._lock = trio.Lock()
        self._shown: tuple[str, Post] | None = None
        self._delivered: str | None = None

    async def run(self) -> None:
        await self._conn.load(self._mirror)
        async with trio.open_nursery() as tasks:
            tasks.start_soon(self._listen)
            while True:
                self._changed = trio.Event()
                if reply := self._growing():
                    await self._follow(reply.id)
                else:
                    await self._changed.wait()

    async def retire(self, delivered: str) -> None:
        """Remove the preview of a reply that has been delivered, or one that a crash left."""
        self._delivered = delivered
        async with self._lock:
            if not self._shown or self._shown[0] == delivered:
                await self._remove()

    async def _listen(self) -> None:
        async with aclosing(self._conn.client.events(self._mirror.cursor)) as events:
            async for event in events:
                self._hear(self._mirror.apply(event))
                if event.name == "reset":
                    await self._conn.load(self._mirror)
                self._changed.set()

    def _growing(self) -> Message | None:
        """Return the reply that is being written, if its question came from here."""
        status, question = self._mirror.status, self._mirror.question
        if status.state != "working" or not question or question.surface != SURFACE:
            return None
        replies = (it for it in self._mirror.running.values() if it.role == "assistant")
        return next((it for it in replies if it.turn == question.turn), None)

    async def _follow(self, reply_id: str) -> None:
        step = FIRST_STEP
        while True:
            await self._conn.chat.show_typing()
            await trio.sleep(step)
            step = min(step * 1.1, LONGEST_STEP)
            if not (reply := self._growing()) or reply.id != reply_id:
                return
            post = await trio.to_thread.run_sync(views.preview, reply)
            async with self._lock:
                if reply_id != self._delivered and (reply_id, post) != self._shown:
                    with suppress(TelegramError):
                        await self._show(reply_id, post)

    async def _show(self, reply_id: str, post: Post) -> None:
        chat, state = self._conn.chat, self._conn.state
        if self._shown and self._shown[0] == reply_id and _KEY in state.now.posts:
            await chat.edit(state.now.posts[_KEY], post)
        else:
            await self._remove()
            state.remember(_KEY, await chat.send(post, silent=True))
        self._shown = reply_id, post

    async def _remove(self) -> None:
        chat, state = self._conn.chat, self._conn.state
        self._shown = None
        if message := state.now.posts.get(_KEY):
            await chat.delete(message)
            state.forget(_KEY)
