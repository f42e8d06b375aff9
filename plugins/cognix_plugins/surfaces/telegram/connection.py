"""What the parts of the channel share."""

from contextlib import suppress
from datetime import tzinfo
from functools import partial
from zoneinfo import ZoneInfo

import trio
from attrs import define, field

from cognix.plugin import JsonObject

from .._shared.api import Api
from .._shared.as_typed import Originals
from .api import Bot
from .chat import Chat, Complaints
from .post import Button, Post, posts
from .state import State
from .text import Text

SURFACE = "telegram"

_ASIDES_KEPT = 100


@define
class Connection(Api):
    """The channel's ends: the service, the bot and the owner's chat, with what it remembers."""

    bot: Bot
    chat: Chat
    state: State
    complaints: Complaints
    originals: Originals = field(init=False, factory=Originals)
    redrawing: trio.Lock = field(init=False, factory=trio.Lock)
    _asides: tuple[trio.MemorySendChannel[Post], trio.MemoryReceiveChannel[Post]] = field(
        init=False, factory=lambda: trio.open_memory_channel[Post](_ASIDES_KEPT)
    )

    async def zone(self) -> tzinfo | None:
        """The owner's time zone. None is the machine's."""
        name = (await self.get("/settings"))["timezone"]
        return ZoneInfo(name) if name else None

    async def page(self) -> str:
        return f"{(await self.get('/status'))['url']}/web/"

    async def ask(self, message: JsonObject) -> str | None:
        """Send the owner's message. If it has to wait, gives its turn."""
        self.originals.keep(message["id"], message["text"])
        accepted = await self.post("/messages", {**message, "enqueue": True})
        return accepted["turn"] if accepted["queued"] else None

    def say(self, text: Text | str, *buttons: Button) -> None:
        """Answer in the chat alone. It never waits, so a rate limit cannot hold up a Stop."""
        with suppress(trio.WouldBlock):
            for post in posts(text, *buttons):
                self._asides[0].send_nowait(post)

    async def send_asides(self) -> None:
        async for post in self._asides[1]:
            await self.chat.retry(partial(self.chat.send, post))
