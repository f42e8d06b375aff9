"""What a command has to work with, in the chat or in the shell."""

import sys
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from attrs import Factory, define

from cognix.client import Client, connect
from cognix.plugin import JsonObject

from .._shared.as_typed import Originals
from .mistakes import Mistake
from .screen import Screen
from .usage import FORMS, USAGE


@define
class Desk:
    client: Client
    screen: Screen
    in_chat: bool = False
    shown: set[str] = Factory(set)
    """The ids of the cards that have been drawn."""
    seen: frozenset[str] = frozenset()
    """Those that were drawn before the owner began to type the command at hand."""
    zone: ZoneInfo | None = None
    """The owner's time zone; until that is known, the machine's."""
    originals: Originals = Factory(Originals)

    @property
    def prefix(self) -> str:
        """What the owner types before a command's name."""
        return "/" if self.in_chat else "cognix "

    @property
    def interactive(self) -> bool:
        return sys.stdin.isatty() and self.screen.is_terminal

    @property
    def aside(self) -> Screen:
        """For a remark that a script must not take for the result."""
        return self.screen if self.in_chat or self.screen.is_terminal else Screen(sys.stderr)

    def time(self, timestamp: str) -> str:
        """A time from the service on the owner's clock, with its date unless that is today."""
        moment = datetime.fromisoformat(timestamp).astimezone(self.zone)
        today = datetime.now().astimezone(self.zone).date()
        return moment.strftime("%H:%M" if moment.date() == today else "%Y-%m-%d %H:%M")

    async def read_status(self) -> JsonObject:
        """Also learns the owner's time zone."""
        status: JsonObject = await self.get("/status")
        with suppress(KeyError, ValueError):  # the machine's own zone may have no name
            self.zone = ZoneInfo(status["timezone"])
        return status

    async def get(self, path: str, **params: str | int) -> Any:
        return await self.client.request("GET", path, params=params)

    async def post(self, path: str, body: JsonObject | None = None) -> Any:
        return await self.client.request("POST", path, json=body)

    async def patch(self, path: str, body: JsonObject) -> Any:
        return await self.client.request("PATCH", path, json=body)

    async def delete(self, path: str) -> None:
        await self.client.request("DELETE", path)

    def misuse(self, name: str) -> Mistake:
        forms = (f"{self.prefix}{name} {form}" for form in FORMS.get(name, USAGE[name][:1]))
        return Mistake("Usage: " + "\n   or: ".join(forms).rstrip())


async def start_service() -> None:
    """Only for what the owner types. A read that an event sets off must not undo their stop."""
    async with connect(start=True):
        pass
