"""The commands that need no chat around them, by name."""

import sys
from collections.abc import Awaitable, Callable, Sequence

from cognix.client import Client

from . import agents, cards, context, notices, records, settings, tokens, watches
from .desk import Desk
from .screen import Screen
from .usage import USAGE

VERBS: dict[str, Callable[[Desk, str], Awaitable[None]]] = {
    "activity": cards.activity,
    "agents": agents.agents,
    "artifacts": records.artifacts,
    "brain": settings.brain,
    "brains": settings.brain,
    "confirm": cards.confirm,
    "context": context.context,
    "deny": cards.deny,
    "docs": records.docs,
    "export": records.export,
    "gaps": records.gaps,
    "handoff": context.handoff,
    "memory": records.memory,
    "model": settings.model,
    "notices": notices.notices,
    "pause": watches.pause,
    "persona": settings.persona,
    "quiet": watches.quiet,
    "resume": watches.resume,
    "search": records.search,
    "settings": settings.settings,
    "share": tokens.share,
    "show": cards.show,
    "spend": settings.spend,
    "status": settings.status,
    "summarize": context.summarize,
    "timezone": watches.timezone,
    "tokens": tokens.tokens,
    "undo": cards.undo,
    "watch": watches.watch,
}


async def run_in_shell(client: Client, name: str, words: Sequence[str]) -> None:
    desk = Desk(client, Screen(sys.stdout))
    if words and not USAGE[name][0]:
        raise desk.misuse(name)
    await desk.read_status()
    if name == "watch":  # the shell has split the fields already
        await watches.run(desk, words)
    else:
        await VERBS[name](desk, " ".join(words).strip())
