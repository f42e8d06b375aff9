"""The bot's /commands. No model is involved in any of them."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from cognix.client import ApiError
from cognix.plugin import JsonObject

from .._shared.api import is_edits
from .connection import Connection
from .post import Button

_COMMAND = re.compile(r"/(\w+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL | re.ASCII)
_STATES = {
    "idle": "Idle",
    "working": "Working",
    "waiting_approval": "Waiting for you to decide on a card",
    "waiting_credential": "Waiting for you to sign in",
}
_LONGEST_BRAIN_BYTES = 64 - len("brain:")  # all that a button can carry


def parse(text: str) -> tuple[str, str] | None:
    """The command's name and the words after it. `/etc/hosts is empty` is not a command."""
    found = _COMMAND.fullmatch(text.strip())
    return found and (found[1].lower(), found[2] or "")


def as_typed(text: str) -> str | None:
    """The words after /astyped. It sends a message, so it keeps its place among messages."""
    said = parse(text)
    return said[1] if said and said[0] == "astyped" else None


def menu() -> list[JsonObject]:
    return [{"command": name, "description": about} for name, about in _ABOUT.items()]


async def run(conn: Connection, name: str, words: str, replying_to: JsonObject | None) -> None:
    name = "help" if name == "start" else name
    if name not in _COMMANDS and name != "deny":
        conn.say(f"There is no command /{name}. /help lists them.")
        return
    if words and name in ("pause", "resume"):  # "/pause 2h" must not pause for good
        conn.say(f"Nothing was changed: /{name} takes no time and no other words. Send it alone.")
        return
    command = partial(_deny, replying_to) if name == "deny" else _COMMANDS[name][1]
    try:
        await conn.post("/presence")  # a command that only reads is the owner's input too
        await command(conn, words)
    except ApiError as error:
        conn.say(str(error))


async def switch_brain(conn: Connection, name: str) -> str:
    await conn.patch("/settings", {"brain": name})
    return f"Brain: {_brain_title(await conn.get('/status'))}"


async def _stop(conn: Connection, words: str) -> None:
    """The thread's own note tells of a turn that was stopped."""
    if not await conn.stop_work():
        conn.say("No reply is being written. /status has a Stop for each agent.")


async def _deny(replying_to: JsonObject | None, conn: Connection, reason: str) -> None:
    """For the card that this replies to, or the only one that waits."""
    cards = await conn.cards(state="pending")
    waiting = [card.id for card in cards]
    if replying_to:
        shown = conn.state.now.cards
        waiting = [it for it in waiting if shown.get(it, 0) == replying_to.get("message_id")]
    if not reason:
        conn.say("Say why, as in: /deny keep the oldest. With no reason, press Deny on the card.")
    elif len(waiting) == 1 and (replying_to or not is_edits(cards[0])):  # that drops a whole copy
        await conn.decide(waiting[0], "deny", reason=reason)
    elif waiting or replying_to:
        conn.say("Nothing was denied. Send it as a reply to the message with the card's buttons.")
    else:
        conn.say("No card is waiting.")


async def _status(conn: Connection, words: str) -> None:
    status, thread = await conn.get("/status"), await conn.thread()
    cards = await conn.cards(state="pending")
    agents = [agent for agent in await conn.agents() if agent.is_running]
    health = status["health"]
    lines = [
        _STATES[thread.state],
        f"Brain: {_brain_title(status)}",
        f"Host: {status['host']['title']}",
        *([f"Queued: {len(thread.queue)}"] if thread.queue else []),
        *(f"Card: {card.title}" for card in cards),
        *(f"Agent {agent.name}: {agent.state}" for agent in agents),
        *await _paused(conn),
        *(f"⚠️ {name} is {it}" for name, it in health["actors"].items() if it != "running"),
        *(f"⚠️ {problem}" for problem in (*health["problems"], *health["warnings"])),
    ]
    stops = (Button(f"Stop {agent.name}", "halt", agent.message or "") for agent in agents)
    conn.say("\n".join(lines), *stops)


async def _brain(conn: Connection, words: str) -> None:
    if words:
        return conn.say(await switch_brain(conn, words))
    others = [
        Button(brain["title"], "brain", brain["name"])
        for brain in (await conn.get("/brains"))["brains"]
        if brain["installed"]
        and not brain["active"]
        and len(brain["name"].encode()) <= _LONGEST_BRAIN_BYTES
    ]
    hint = "Pick another, and the thread carries over." if others else "No other is installed."
    return conn.say(f"Brain: {_brain_title(await conn.get('/status'))}\n{hint}", *others)


async def _watches(conn: Connection, words: str) -> None:
    lines = []
    for watch in (await conn.get("/watches"))["watches"]:
        facts = [
            watch["title"],
            watch["urgent"] and "urgent",
            watch["paused"] and "paused",
            "" if watch["paused"] else watch["schedule"],
            *(f"last run {run['outcome']}" for run in watch["runs"][:1]),
            watch["held"],
            watch["problem"] and f"⚠️ {watch['problem']}",
        ]
        lines.append(f"• {' · '.join(filter(None, facts))}")
    empty = ["Nothing is watched. Ask for a watch or a reminder in your own words."]
    conn.say("\n".join([*(lines or empty), *await _paused(conn)]))


async def _pause(conn: Connection, words: str) -> None:
    await conn.patch("/settings", {"paused": True})
    conn.say("Notices are paused. /resume brings them back.")


async def _resume(conn: Connection, words: str) -> None:
    await conn.patch("/settings", {"paused": False})
    conn.say("Notices are back on.")


async def _help(conn: Connection, words: str) -> None:
    lines = [f"/{name}: {about}" for name, about in _ABOUT.items()]
    conn.say("\n".join(["Write or speak. It is the same thread as everywhere else.", "", *lines]))


async def _paused(conn: Connection) -> list[str]:
    return ["Notices are paused: /resume"] if (await conn.get("/settings"))["paused"] else []


def _brain_title(status: JsonObject) -> str:
    brain = status["brain"]
    return " · ".join(filter(None, [brain["title"], brain["model"]])) if brain else "none"


_COMMANDS: dict[str, tuple[str, Callable[[Connection, str], Awaitable[None]]]] = {
    "stop": ("Stop the running plan, or else the reply", _stop),
    "status": ("What Cognix and its agents are doing", _status),
    "brain": ("Show or switch the brain", _brain),
    "watches": ("List watches and reminders", _watches),
    "pause": ("Pause notices", _pause),
    "resume": ("Resume notices", _resume),
    "help": ("List these commands", _help),
}
_ABOUT = {name: about for name, (about, _) in _COMMANDS.items()} | {
    "deny": "Deny the waiting card, and say why",
    "astyped": "Send a message with what only looks like a secret left in",
}
