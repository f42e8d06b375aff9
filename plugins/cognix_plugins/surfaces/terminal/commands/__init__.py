"""The commands that need no chat around them, by name."""

import sys
from collections.abc import Awaitable, Callable, Sequence

from cognix.client import Client

from ..screen import Screen
from ..terminal import CommandError, Terminal
from ..usage import USAGE
from . import (
    actions,
    agents,
    context,
    docs,
    files,
    history,
    memory,
    settings,
    status,
    tokens,
    watches,
)

HANDLERS: dict[str, Callable[[Terminal, str], Awaitable[None]]] = {
    "activity": actions.activity,
    "agents": agents.agents,
    "artifacts": memory.artifacts,
    "brain": status.brain,
    "brains": status.brain,
    "confirm": actions.confirm,
    "context": context.context,
    "deny": actions.deny,
    "docs": docs.docs,
    "export": history.export,
    "files": files.files,
    "gaps": docs.gaps,
    "handoff": context.handoff,
    "memory": memory.memory,
    "model": status.model,
    "notices": history.notices,
    "pause": watches.pause,
    "persona": settings.persona,
    "quiet": watches.quiet,
    "resume": watches.resume,
    "search": history.search,
    "settings": settings.settings,
    "share": tokens.share,
    "show": actions.show,
    "snooze": history.snooze,
    "spend": status.spend,
    "status": status.status,
    "stop": actions.stop,
    "summarize": context.summarize,
    "timezone": watches.timezone,
    "tokens": tokens.tokens,
    "undo": actions.undo,
    "watch": watches.watch,
}


async def run_in_shell(client: Client, name: str, words: Sequence[str]) -> None:
    term = Terminal(client, Screen(sys.stdout))
    if words and not USAGE[name][0]:
        raise term.usage_error(name)
    if len(words) > 1 and name == "settings" and not "".join(words[1:]).strip():
        raise CommandError(f"The value for {words[0]} is empty. Give one, or `null` for none.")
    await term.read_status()
    if name == "watch":  # the shell has split the fields already
        await watches.run(term, words)
    else:
        await HANDLERS[name](term, " ".join(words).strip())
