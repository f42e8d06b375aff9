"""Keeps one message for each run of an agent, and edits it as the run goes."""

from contextlib import suppress
from functools import partial

import trio

from cognix.client import Agent, ApiError, Card, Message

from . import open_cards, run_view
from .api import Fault, TelegramError
from .connection import Connection
from .post import Post

_ENDING_SECONDS, _ENDING_PAUSE = 2.0, 0.05


class Runs:
    """An edit makes no sound, so what needs the owner has a message of its own while it waits."""

    def __init__(self, conn: Connection) -> None:
        self._conn = conn
        self._moved: set[str] = set()
        self._wake = trio.Event()
        self._lock = trio.Lock()
        self._shown: tuple[str, Post] | None = None

    def hear(self, record: object) -> None:
        """Take note of a record that an event changed."""
        match record:
            case Message(kind="agent", id=run_id) | Agent(message=str(run_id)):
                self._moved.add(run_id)
                self._wake.set()
            case _:
                pass

    async def keep_up(self) -> None:
        """Any of these edits may be dropped: the outbox has the last word."""
        while True:
            await self._wake.wait()
            moved, self._moved, self._wake = self._moved, set(), trio.Event()
            for run_id in moved:
                with suppress(ApiError, TelegramError):
                    await self._draw(run_id, may_begin=False)
            await trio.sleep(open_cards.PROGRESS_SECONDS)

    async def show(self, run_id: str) -> None:
        """Bring a run's message up to date, and keep trying."""
        with suppress(ApiError):  # it may be gone
            await self._conn.chat.retry(partial(self._draw, run_id, may_begin=True))

    async def show_edits(self, edits: Card) -> bool:
        """Whether the message of a run tells of these. They come just before their run ends."""
        if not (run_id := self.run_with(edits)):
            agent = await self._conn.agent(edits.agent or "")
            with trio.move_on_after(_ENDING_SECONDS):
                while agent.is_running and edits.state != "cancelled":
                    await trio.sleep(_ENDING_PAUSE)
                    agent = await self._conn.agent(agent.id)
            run_id = agent.message if agent.edits == edits.id else None
        if run_id:
            await self.show(run_id)
        return bool(self.run_with(edits))

    def run_with(self, edits: Card) -> str | None:
        runs = self._conn.state.now.runs.items()
        return next((key for key, it in runs if it.get("edits") == edits.id), None)

    def messages_of(self, run_id: str) -> list[int]:
        return [*self._conn.state.now.runs.get(run_id, {}).get("messages", ())]

    def add_message(self, run_id: str, message: int) -> None:
        """A reply to it will reach the agent too."""
        if messages := self.messages_of(run_id):
            self._conn.state.note_run(run_id, messages=[*messages, message])

    async def _draw(self, run_id: str, *, may_begin: bool) -> None:
        """Without `may_begin`, only a run that still goes on gets a new message."""
        conn = self._conn
        async with self._lock:  # so that an older form never lands on a newer one
            run, messages = await conn.message(run_id), self.messages_of(run_id)
            if not (messages or may_begin or run.is_running):
                return
            agent = await conn.agent(run.agent or "")
            earlier = conn.state.now.runs.get(run_id, {}).get("edits")
            edits_id = agent.edits if agent.message == run_id and not run.is_running else earlier
            edits = await conn.card(edits_id) if edits_id else None
            post = await trio.to_thread.run_sync(run_view.draw, run, agent, edits)
            if (run_id, post) != self._shown and not (
                messages and await self._edit(messages[0], post)
            ):
                sent = await conn.chat.send(post, silent=True)
                conn.state.note_run(run_id, agent=agent.id, messages=[sent, *messages[1:]])
            self._shown = run_id, post
            conn.state.note_run(run_id, agent=agent.id, edits=edits_id)

    async def _edit(self, message: int, post: Post) -> bool:
        """False if it cannot be edited, as when the owner has deleted it."""
        try:
            await self._conn.chat.edit(message, post)
        except TelegramError as error:
            if error.fault is not Fault.REJECTED:
                raise
            return False
        return True
