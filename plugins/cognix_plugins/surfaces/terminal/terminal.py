"""What a command works with, in the chat or in the shell, and the errors that it raises."""

import difflib
import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from attrs import Factory, define

from cognix.client import Agent, ApiError, Card, NotRunningError, connect
from cognix.plugin import JsonObject, NotTextError

from .._shared.api import Api
from .._shared.as_typed import Originals
from .screen import Screen
from .usage import FORMS, USAGE


class CommandError(Exception):
    """A command cannot be carried out as it was typed."""


PROBLEMS = (ApiError, NotRunningError, NotTextError, CommandError)
"""The errors whose text is meant for the owner."""


def unknown(what: str, typed: str, known: Iterable[str], lister: str) -> CommandError:
    near = difflib.get_close_matches(typed, known, n=1)
    advice = f"Did you mean {near[0]}?" if near else f"{lister} lists them."
    return CommandError(f"There is no {what} {typed}. {advice}")


@define
class Terminal(Api):
    """The service, the screen, and what this run of the program has shown the owner."""

    screen: Screen
    in_chat: bool = False
    shown: set[str] = Factory(set)
    """The ids of the cards that have been drawn."""
    seen: frozenset[str] = frozenset()
    """Those that were drawn before the owner began to type the command at hand."""
    zone: ZoneInfo | None = None
    """The owner's time zone; until that is known, the machine's."""
    originals: Originals = Factory(Originals)
    names: dict[str, str] = Factory(dict)
    """The name of each agent, by its id."""
    offered: str | None = None
    """The card that an agent's name stands for while several of its cards wait."""

    @property
    def prefix(self) -> str:
        """What the owner types before a command's name."""
        return "/" if self.in_chat else "cognix "

    @property
    def interactive(self) -> bool:
        return sys.stdin.isatty() and self.screen.is_terminal

    @property
    def aside(self) -> Screen:
        """The screen for a remark that a script must not take for the result."""
        return self.screen if self.in_chat or self.screen.is_terminal else Screen(sys.stderr)

    def time(self, moment: datetime | str) -> str:
        """Format a time on the owner's clock, with its date unless that is today."""
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        moment = moment.astimezone(self.zone)
        today = datetime.now().astimezone(self.zone).date()
        return moment.strftime("%H:%M" if moment.date() == today else "%Y-%m-%d %H:%M")

    async def read_status(self) -> JsonObject:
        """Return the service's status, and take the owner's time zone from it."""
        status: JsonObject = await self.get("/status")
        with suppress(KeyError, ValueError):  # the machine's own zone may have no name
            self.zone = ZoneInfo(status["timezone"])
        return status

    async def agents(self) -> list[Agent]:
        found = await super().agents()
        self.names = {agent.id: agent.name for agent in found}
        return found

    def handle(self, card: Card) -> str:
        """What the owner can type for a card: its agent's name, if that will do, or its id."""
        name = self.names.get(card.agent or "", "")
        is_plain = name[:1].isalpha() and name == " ".join(name.split()) and "--" not in name
        will_do = is_plain and [*self.names.values()].count(name) == 1
        is_asked = self.in_chat or self.interactive
        return name if will_do and is_asked and card.state == "pending" else card.id

    def usage_error(self, name: str) -> CommandError:
        forms = (f"{self.prefix}{name} {form}" for form in FORMS.get(name, USAGE[name][:1]))
        return CommandError("Usage: " + "\n   or: ".join(forms).rstrip())


async def start_service() -> None:
    """Start the service. Only what the owner types calls this, so that their stop holds."""
    async with connect(start=True):
        pass
