"""How full the window is, by category. Pure."""

from attrs import evolve, frozen

from cognix._store.context import Usage
from cognix.plugin import Occupancy

CHARACTERS_PER_TOKEN = 4
USUAL_WINDOW = 200_000
WORTH_SUMMARIZING = 0.15
_FIXED = ("tools", "memory", "skills")


@frozen(kw_only=True)
class Sent:
    """The characters that Cognix itself has put in the window."""

    tools: int
    memory: int
    messages: int


def usage(said: Occupancy | None, sent: Sent) -> Usage:
    """What the CLI `said` stands; the rest is estimated, within its total."""
    guesses = {"tools": _tokens(sent.tools), "memory": _tokens(sent.memory), "skills": 0}
    known = {name: n for name in _FIXED if (n := getattr(said, name, None)) is not None}
    used = max(said.used, 0) if said else sum(guesses.values()) + _tokens(sent.messages)
    parts = {name: max(count, 0) for name, count in (guesses | known).items()}
    if (fixed := sum(parts.values())) > used:  # the two were counted in different ways
        whole, known = fixed + _tokens(sent.messages), {}
        parts = {name: count * used // whole for name, count in parts.items()}
    left, window = used - sum(parts.values()), said.window if said else None
    estimated = [name for name in _FIXED if name not in known]
    if estimated:
        estimated.append("messages")
    if not window:
        estimated += ["window", "free"]
    window = max(window or USUAL_WINDOW, used, 1)
    return Usage(
        window=window, messages=left, free=window - used, estimated=tuple(estimated), **parts
    )


def seeded(before: Usage, summary: str) -> Usage:
    """A new session that holds only the summary, until a turn measures it."""
    messages = min(_tokens(len(summary)), before.messages + before.free)
    return evolve(
        before,
        messages=messages,
        free=before.free + before.messages - messages,
        estimated=tuple(dict.fromkeys([*before.estimated, "messages", "free"])),
    )


def advice(usage: Usage) -> str | None:
    if usage.messages >= WORTH_SUMMARIZING * usage.used:
        return None
    return (
        f"Summarizing will not help: messages are only {usage.messages * 100 // usage.used}% of "
        "what is used. The rest is tools, memory and skills, which every session carries."
    )


def _tokens(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)
