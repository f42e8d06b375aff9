"""The commands that need no chat around them, by name."""

import sys
from collections.abc import Awaitable, Callable

from cognix.client import Client

from . import _cards, _records, _settings
from ._desk import Desk
from ._screen import Screen
from ._usage import USAGE

VERBS: dict[str, Callable[[Desk, str], Awaitable[None]]] = {
    "activity": _cards.activity,
    "artifacts": _records.artifacts,
    "brain": _settings.brain,
    "brains": _settings.brain,
    "confirm": _cards.confirm,
    "deny": _cards.deny,
    "docs": _records.docs,
    "export": _records.export,
    "gaps": _records.gaps,
    "memory": _records.memory,
    "model": _settings.model,
    "persona": _settings.persona,
    "search": _records.search,
    "settings": _settings.settings,
    "show": _cards.show,
    "spend": _settings.spend,
    "status": _settings.status,
    "tokens": _settings.tokens,
    "undo": _cards.undo,
}


async def run_in_shell(client: Client, name: str, words: str) -> None:
    desk = Desk(client, Screen(sys.stdout))
    if words and not USAGE[name][0]:
        raise desk.misuse(name)
    await VERBS[name](desk, words.strip())
