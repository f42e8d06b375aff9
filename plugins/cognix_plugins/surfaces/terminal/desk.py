"""What a command has to work with, in the chat or in the shell."""

import asyncio
import difflib
import sys
import termios
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

import click
from attrs import Factory, define

from cognix.client import ApiError, Client, NotRunningError, connect
from cognix.plugin import JsonObject, decode_text

from .screen import Screen, clean
from .usage import FORMS, USAGE


class Mistake(Exception):
    """A command cannot be carried out as it was typed."""


PROBLEMS = (ApiError, NotRunningError, Mistake)
"""The errors whose text is meant for the owner."""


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

    def misuse(self, name: str) -> Mistake:
        forms = (f"{self.prefix}{name} {form}" for form in FORMS.get(name, USAGE[name][:1]))
        return Mistake("Usage: " + "\n   or: ".join(forms).rstrip())


async def start_service() -> None:
    """Only for what the owner types. A read that an event sets off must not undo their stop."""
    async with connect(start=True):
        pass


def unknown(what: str, typed: str, known: Iterable[str], lister: str) -> Mistake:
    near = difflib.get_close_matches(typed, known, n=1)
    advice = f"Did you mean {near[0]}?" if near else f"{lister} lists them."
    return Mistake(f"There is no {what} {typed}. {advice}")


def item(collection: str, item_id: str) -> str:
    """The route of one item, whatever was typed for its id."""
    return f"/{collection}/{quote(item_id, safe='').replace('.', '%2E')}"


def split_word(text: str) -> tuple[str, str]:
    """The first word, and all the rest as it was typed."""
    first, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return first, rest.strip()


async def agrees(question: str) -> bool:
    """Ask at the terminal. Keys pressed before the question appeared do not count."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(f"{clean(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
        if not typed.is_set():
            print(file=sys.stderr)
    return sys.stdin.buffer.readline().strip().lower() in {b"y", b"yes"}


async def edit(text: str) -> str | None:
    """The text as the owner saved it in their editor, or None if they changed nothing."""
    from prompt_toolkit.application import run_in_terminal  # slow to import, and seldom needed

    try:
        saved = await run_in_terminal(
            lambda: click.edit(f"{text}\n".encode(), extension=".md", require_save=False),
            in_executor=True,
        )
    except click.ClickException as error:
        raise Mistake(f"{error.message}. Set $EDITOR to the editor that you use.") from error
    edited = decode_text(saved or b"").strip()
    return None if edited == text.strip() else edited
