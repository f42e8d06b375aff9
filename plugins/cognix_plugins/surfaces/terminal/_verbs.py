"""The commands that need no chat around them, by name."""

import sys
from collections.abc import Awaitable, Callable, Sequence

from cognix.client import Client

from . import _agents, _cards, _context, _notices, _records, _settings, _tokens, _watches
from ._desk import Desk
from ._screen import Screen
from ._usage import USAGE

VERBS: dict[str, Callable[[Desk, str], Awaitable[None]]] = {
    "activity": _cards.activity,
    "agents": _agents.agents,
    "artifacts": _records.artifacts,
    "brain": _settings.brain,
    "brains": _settings.brain,
    "confirm": _cards.confirm,
    "context": _context.context,
    "deny": _cards.deny,
    "docs": _records.docs,
    "export": _records.export,
    "gaps": _records.gaps,
    "handoff": _context.handoff,
    "memory": _records.memory,
    "model": _settings.model,
    "notices": _notices.notices,
    "pause": _watches.pause,
    "persona": _settings.persona,
    "quiet": _watches.quiet,
    "resume": _watches.resume,
    "search": _records.search,
    "settings": _settings.settings,
    "share": _tokens.share,
    "show": _cards.show,
    "spend": _settings.spend,
    "status": _settings.status,
    "summarize": _context.summarize,
    "timezone": _watches.timezone,
    "tokens": _tokens.tokens,
    "undo": _cards.undo,
    "watch": _watches.watch,
}


async def run_in_shell(client: Client, name: str, words: Sequence[str]) -> None:
    desk = Desk(client, Screen(sys.stdout))
    if words and not USAGE[name][0]:
        raise desk.misuse(name)
    await desk.read_status()
    if name == "watch":  # the shell has split the fields already
        await _watches.run(desk, words)
    else:
        await VERBS[name](desk, " ".join(words).strip())
