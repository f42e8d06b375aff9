"""The commands that need no chat around them, by name."""

import sys
from collections.abc import Awaitable, Callable, Sequence

from cognix.client import Client

from ..desk import Desk
from ..mistakes import Mistake
from ..screen import Screen
from ..usage import USAGE
from . import (
    actions,
    agents,
    artifacts,
    brains,
    context,
    docs,
    history,
    memory,
    notices,
    settings,
    status,
    tokens,
    watches,
)

VERBS: dict[str, Callable[[Desk, str], Awaitable[None]]] = {
    "activity": actions.activity,
    "agents": agents.agents,
    "artifacts": artifacts.artifacts,
    "brain": brains.brain,
    "brains": brains.brain,
    "confirm": actions.confirm,
    "context": context.context,
    "deny": actions.deny,
    "docs": docs.docs,
    "export": history.export,
    "gaps": docs.gaps,
    "handoff": context.handoff,
    "memory": memory.memory,
    "model": brains.model,
    "notices": notices.notices,
    "pause": watches.pause,
    "persona": settings.persona,
    "quiet": watches.quiet,
    "resume": watches.resume,
    "search": history.search,
    "settings": settings.settings,
    "share": tokens.share,
    "show": actions.show,
    "spend": status.spend,
    "status": status.status,
    "summarize": context.summarize,
    "timezone": watches.timezone,
    "tokens": tokens.tokens,
    "undo": actions.undo,
    "watch": watches.watch,
}


async def run_in_shell(client: Client, name: str, words: Sequence[str]) -> None:
    desk = Desk(client, Screen(sys.stdout))
    if words and not USAGE[name][0]:
        raise desk.misuse(name)
    if len(words) > 1 and name == "settings" and not "".join(words[1:]).strip():
        raise Mistake(f"The value for {words[0]} is empty. Give one, or `null` for none.")
    await desk.read_status()
    if name == "watch":  # the shell has split the fields already
        await watches.run(desk, words)
    else:
        await VERBS[name](desk, " ".join(words).strip())
