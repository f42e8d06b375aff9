"""Long polling, and who is listened to: the owner, in a private chat, once for each update."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

from cognix.client import NotRunningError
from cognix.plugin import JsonObject, Link

from . import buttons, commands, messages
from .api import Fault, TelegramError
from .chat import pause_after
from .connection import SURFACE, Connection
from .pairing import Pairing

log = logging.getLogger(__name__)

POLL_SECONDS = 25
SHORTEST_POLL = 0.25
"""For a server that answers an empty poll at once."""
ORDER_SECONDS = 2.0
"""How long a command or a press may hold up the updates behind it, and a voice note or a file
the commands and presses behind it."""
ALBUM_SECONDS = 1.5
"""An album comes as one update for each file, and nothing says which is the last."""
_SLOW = ("voice", "audio", "photo", "document")

UNPAIRED = "The bot has no owner yet. Run `cognix telegram` to pair it."


class Inbox:
    """Polls Telegram for updates, and handles the owner's."""

    def __init__(
        self, conn: Connection, link: Link, tasks: trio.Nursery, pairing: Pairing | None
    ) -> None:
        self._conn = conn
        self._link = link
        self._tasks = tasks
        self._pairing = pairing

    async def run(self, token_holds: Callable[[], bool]) -> None:
        """Returns when a refused token has been replaced in its file."""
        conn, failures = self._conn, 0
        self._adopt_owner()
        offset: JsonObject = {}
        wait = 0
        while True:
            started = trio.current_time()
            try:
                updates = await self._poll(timeout=wait, **offset)
            except TelegramError as error:
                conn.complaints.set("poll", error)
                failures, offset = failures + 1, {}  # by the next answer, ids may have started anew
                await trio.sleep(pause_after(error, failures))
                if error.fault is Fault.REVOKED and not token_holds():
                    return
                # A short poll shows at once that all is well. Against a rival it would always win.
                wait = POLL_SECONDS if error.fault is Fault.RIVAL else 0
                continue
            conn.complaints.set("poll", None)
            for update in updates:  # `_overtake` may add to them
                async with trio.open_nursery() as meanwhile:
                    await self._await_album(update, updates)
                    if any(map(update.get("message", {}).get, _SLOW)):
                        meanwhile.start_soon(self._overtake, updates)
                    await self._handle(update, updates)
                    meanwhile.cancel_scope.cancel()
            offset = {"offset": max(it["update_id"] for it in updates) + 1} if updates else {}
            if wait and not updates:
                await trio.sleep_until(started + SHORTEST_POLL)
            failures, wait = 0, POLL_SECONDS

    async def _poll(self, **fields: int) -> list[JsonObject]:
        kinds = ["message", "edited_message", "callback_query"]
        updates = await self._conn.bot.call("getUpdates", allowed_updates=kinds, **fields)
        return [it if _is_well_formed(it) else {"update_id": it["update_id"]} for it in updates]

    async def _poll_more(self, updates: list[JsonObject]) -> None:
        """With no offset, a poll confirms nothing: after a crash, all of them are served again."""
        with suppress(TelegramError):  # the next ordinary poll reports it
            known = {it["update_id"] for it in updates}
            updates += (it for it in await self._poll() if it["update_id"] not in known)

    async def _await_album(self, update: JsonObject, updates: list[JsonObject]) -> None:
        """If this begins an album of the owner's, wait until that has stopped growing."""
        saved, size = self._conn.state.now, 0
        match update:
            case {"message": {"media_group_id": _, "from": {"id": saved.owner}}}:
                while update["update_id"] not in saved.handled and size < (
                    size := len(_album(update, updates))
                ):
                    await trio.sleep(ALBUM_SECONDS)
                    await self._poll_more(updates)
            case _:
                pass

    async def _overtake(self, updates: list[JsonObject]) -> None:
        """Stop must not wait for a voice note or a file. Messages do, to keep their order."""
        while True:
            await trio.sleep(ORDER_SECONDS)
            await self._poll_more(updates)
            for update in updates:
                if "callback_query" in update or _command_in(update.get("message", {})):
                    await self._handle(update, updates)

    def _adopt_owner(self) -> None:
        owner = self._conn.state.now.owner
        self._conn.complaints.set("owner", None if owner else UNPAIRED)
        self._link.subscribe(bool(owner))
        if owner:
            self._tasks.start_soon(self._offer_menu, owner)

    async def _offer_menu(self, owner: int) -> None:
        with suppress(TelegramError):  # the commands work without it
            scope = {"type": "chat", "chat_id": owner}
            await self._conn.bot.call("setMyCommands", commands=commands.menu(), scope=scope)

    async def _handle(self, update: JsonObject, updates: list[JsonObject]) -> None:
        conn, number = self._conn, update["update_id"]
        if number in conn.state.now.handled:
            return
        match update:
            case {"message": {"chat": {"type": "private"}, "from": {"id": int(user)}} as message}:
                if self._pairs(message):
                    conn.state.pair(user, number)
                    self._adopt_owner()
                    conn.say("Paired. Write or speak; /help lists the commands.")
                elif user == conn.state.now.owner:
                    await self._message(_album(update, updates))
            case {"edited_message": {"chat": {"type": "private"}, "from": {"id": user}, "text": _}}:
                if user == conn.state.now.owner:
                    conn.state.mark_handled(number)
                    conn.say("Cognix does not read an edit. Send the new text as a message.")
            case {"callback_query": {"from": {"id": int(user)}} as query}:
                chat = query.get("message", {}).get("chat", {})
                if user == conn.state.now.owner and chat.get("type", "private") == "private":
                    await self._at_most_once(number, partial(buttons.press, conn, query))
            case _:
                pass

    def _pairs(self, message: JsonObject) -> bool:
        sender = message["from"]
        name = f"@{sender['username']}" if "username" in sender else sender.get("first_name", "")
        who = f"{name} (id {sender['id']})"
        return bool(self._pairing and self._pairing.admits(message.get("text", ""), who))

    async def _message(self, album: dict[int, JsonObject]) -> None:
        conn, (number, message) = self._conn, next(iter(album.items()))
        if said := _command_in(message):
            replying_to = message.get("reply_to_message")
            await self._at_most_once(number, partial(commands.run, conn, *said, replying_to))
        else:
            message_id = f"{SURFACE}-{conn.bot.id}-{number}-{message.get('message_id')}"
            await self._catching_errors(
                partial(messages.receive, conn, [*album.values()], message_id)
            )
            conn.state.mark_handled(*album)

    async def _at_most_once(self, number: int, handler: Callable[[], Awaitable[None]]) -> None:
        """Mark an update and then handle it, so that a crash cannot repeat a Stop."""
        self._conn.state.mark_handled(number)
        done = trio.Event()

        async def handle() -> None:
            await self._catching_errors(handler)
            done.set()

        self._tasks.start_soon(handle)
        with trio.move_on_after(ORDER_SECONDS):
            await done.wait()

    async def _catching_errors(self, handler: Callable[[], Awaitable[None]]) -> None:
        """Log an error and go on, or Telegram would serve the same update for ever."""
        self._conn.chat.heard_from_owner()
        try:
            await handler()
        except NotRunningError:
            raise
        except Exception:
            log.exception("An update could not be handled")
            self._conn.say("That could not be handled. Cognix's log says why.")


def _album(update: JsonObject, updates: list[JsonObject]) -> dict[int, JsonObject]:
    """By its update's number, this message and those after it in the same album."""
    first, number = update["message"], update["update_id"]
    album = {number: first}
    for later in updates[updates.index(update) :] if first.get("media_group_id") else ():
        message = later.get("message", {})
        if all(message.get(key) == first.get(key) for key in ("media_group_id", "from", "chat")):
            album[later["update_id"]] = message
    return album


def _command_in(message: JsonObject) -> tuple[str, str] | None:
    text = message.get("text", "")
    is_message = messages.is_forwarded(message) or commands.as_typed(text) is not None
    return None if is_message else commands.parse(text)


def _is_well_formed(update: JsonObject) -> bool:
    """Whether it has the shape that is relied on before `_catching_errors` takes over."""
    query = update.get("callback_query", {})
    if not isinstance(query, dict):
        return False
    return all(
        isinstance(message, dict)
        and isinstance(message.get("chat", {}), dict)
        and isinstance(message.get("text", ""), str)
        for message in (update.get("message", {}), query.get("message", {}))
    )
