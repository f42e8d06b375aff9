"""Writing to the owner's chat: at Telegram's pace, and in spite of its faults."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import trio

from cognix.plugin import Json, JsonObject, Link

from .api import Bot, Fault, TelegramError
from .post import Post
from .state import State

T = TypeVar("T")

log = logging.getLogger(__name__)

SECONDS_A_MESSAGE = 1.0
BURST = 3
STILL_SECONDS = 0.8
FIRST_PAUSE = 1.0
LONGEST_PAUSE = 30.0


def pause_after(error: TelegramError, failures: int) -> float:
    """A wait that Telegram asks for is kept in full, however long."""
    return error.retry_after or min(FIRST_PAUSE * 2.0 ** min(failures - 1, 16), LONGEST_PAUSE)


class Complaints:
    """The channel's problems, for `cognix doctor`. Each job has its own, so none hides another."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._by_job: dict[str, str | None] = {}

    def set(self, job: str, problem: object | None) -> None:
        self._by_job[job] = None if problem is None else str(problem)
        self._link.complain(" ".join(dict.fromkeys(filter(None, self._by_job.values()))) or None)


class Chat:
    """The owner's chat. A write is tried once and may raise `TelegramError`; `retry` repeats it."""

    def __init__(self, bot: Bot, state: State, complaints: Complaints) -> None:
        self._bot = bot
        self._state = state
        self._complaints = complaints
        self._turn = trio.Lock()
        self._busy_until = self._banned_until = self._still_until = trio.current_time()
        self._heard = trio.Event()

    async def send(self, post: Post, *, silent: bool = False) -> int:
        quote = {"message_id": post.answers, "allow_sending_without_reply": True}
        more = {"reply_parameters": quote} if post.answers else {}
        sent = await self._write("sendMessage", post, disable_notification=silent, **more)
        return int(sent["message_id"])

    async def edit(self, message: int, post: Post) -> None:
        try:
            await self._write("editMessageText", post, message_id=message)
        except TelegramError as error:
            if "not modified" not in error.detail:
                raise

    async def remove_buttons(self, message: int) -> None:
        with suppress(TelegramError):  # a button that stays says that it is used
            bare: JsonObject = {"inline_keyboard": []}
            await self._call("editMessageReplyMarkup", message_id=message, reply_markup=bare)

    async def delete(self, message: int) -> None:
        """Tried once: tidiness must not hold up the messages behind it."""
        try:
            await self._call("deleteMessage", message_id=message)
        except TelegramError as error:
            if error.fault is Fault.REJECTED:  # as it is for a message over two days old
                await self.remove_buttons(message)

    async def send_file(
        self, kind: str, name: str, data: bytes, *, silent: bool, **fields: str
    ) -> Json:
        """`kind` is `voice`, `photo` or `document`."""
        upload = partial(self._bot.upload, f"send{kind.title()}", (kind, name, data), **fields)
        return await self._paced(partial(upload, chat_id=self._owner, disable_notification=silent))

    async def show_typing(self) -> None:
        if trio.current_time() >= self._banned_until:
            try:
                await self._bot.call("sendChatAction", chat_id=self._owner, action="typing")
            except TelegramError as error:
                self._obey(error)

    async def retry(self, attempt: Callable[[], Awaitable[T]]) -> T | None:
        """Try until it works. None if Telegram rejects it, since it always will."""
        failures = 0
        while True:
            heard = self._heard
            try:
                result = await attempt()
            except TelegramError as error:
                if error.fault is Fault.REJECTED:
                    log.warning(error)
                    return None
                self._complaints.set("send", error)
                failures += 1
                with trio.move_on_after(pause_after(error, failures)):
                    await heard.wait()
            else:
                return result

    def hold_still(self) -> None:
        """Change nothing in the chat for a moment, because a button was just pressed.

        Any change moves the messages. The second half of a double tap would then land on another
        button, such as the next card's Confirm or the new receipt's Undo.
        """
        self._still_until = trio.current_time() + STILL_SECONDS

    def heard_from_owner(self) -> None:
        """Retry at once what waits, since the owner's input shows that Telegram works again."""
        self._heard.set()
        self._heard = trio.Event()

    @property
    def _owner(self) -> int | None:
        return self._state.now.owner

    async def _write(self, method: str, post: Post, **fields: Json) -> Json:
        fields |= {"text": post.text.plain, "link_preview_options": {"is_disabled": True}}
        if post.buttons or "message_id" in fields:
            fields["reply_markup"] = post.keyboard()
        if post.text.spans:
            try:
                return await self._call(method, entities=post.text.entities(), **fields)
            except TelegramError as error:
                if error.fault is not Fault.REJECTED or "not modified" in error.detail:
                    raise
        return await self._call(method, **fields)

    async def _call(self, method: str, **fields: Json) -> Json:
        return await self._paced(partial(self._bot.call, method, chat_id=self._owner, **fields))

    async def _paced(self, call: Callable[[], Awaitable[Json]]) -> Json:
        async with self._turn:
            await trio.sleep_until(self._busy_until - (BURST - 1) * SECONDS_A_MESSAGE)
            await trio.sleep_until(self._banned_until)
            while trio.current_time() < self._still_until:  # noqa: ASYNC110 (a press moves it)
                await trio.sleep_until(self._still_until)
            self._busy_until = max(self._busy_until, trio.current_time()) + SECONDS_A_MESSAGE
            try:
                result = await call()
            except TelegramError as error:
                self._obey(error)
                raise
            self._complaints.set("send", None)
            return result

    def _obey(self, error: TelegramError) -> None:
        if error.fault is Fault.FLOOD:
            self._complaints.set("send", error)
            self._banned_until = trio.current_time() + pause_after(error, 1)
