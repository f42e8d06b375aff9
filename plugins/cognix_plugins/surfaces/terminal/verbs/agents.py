"""/agents: listing coding agents, and dealing with one."""

from collections.abc import Sequence

from cognix.plugin import JsonObject

from ..._shared.records import AT_WORK, item
from .. import cards
from ..desk import Desk
from ..mistakes import Mistake, unknown
from ..runs import DetailedRun, name_of
from ..screen import one_line
from ..words import split_word


async def agents(desk: Desk, words: str) -> None:
    verb, rest = split_word(words)
    listing = await desk.get("/agents")
    if verb in ("", "list"):
        _list(desk, listing)
        return
    if verb not in ("show", "stop", "rename", "message") or not rest:
        raise desk.misuse("agents")
    agent, text = _named(desk, listing["agents"], rest)
    route = item("agents", agent["id"])
    match verb, text:
        case "show", "":
            await _show(desk, agent)
        case "stop", "":
            if agent["state"] not in AT_WORK:
                raise Mistake(f"{name_of(agent)} is not running: {_state(agent)}")
            stopped = await desk.post(f"{route}/stop")
            if not desk.in_chat:  # there, the run's own ending tells of it
                desk.screen.show(f"{name_of(stopped)}: {_state(stopped)}")
        case "rename", name if name:
            renamed = await desk.patch(route, {"name": name})
            desk.screen.show(f"{name_of(agent)} is now {name_of(renamed)}.")
        case "message", _ if text:
            await desk.post(f"{route}/messages", {"text": text})
            if not desk.in_chat:
                desk.screen.show(f"{name_of(agent)} is working on it. `cognix` shows it live.")
        case _:
            raise desk.misuse("agents")


def _named(desk: Desk, known: Sequence[JsonObject], words: str) -> tuple[JsonObject, str]:
    """The agent whose id or name the words start with, and the words after that."""
    keys = [(key, agent) for agent in known for key in (agent["id"], agent["name"])]
    fits = [
        (key, agent)
        for key, agent in keys
        if words.startswith(key) and not words[len(key) :][:1].strip()
    ]
    if not fits:
        raise unknown("agent", split_word(words)[0], dict(keys), f"{desk.prefix}agents")
    longest = max((key for key, _ in fits), key=len)
    if len(namesakes := [agent for key, agent in fits if key == longest]) > 1:
        ids = ", ".join(agent["id"] for agent in namesakes)
        raise Mistake(f"{len(namesakes)} agents have that name. Give an id: {ids}")
    return namesakes[0], words[len(longest) :].strip()


def _list(desk: Desk, listing: JsonObject) -> None:
    desk.screen.table(
        (
            (a["id"], name_of(a), a["state"], f"{one_line(a['task'])}\n{a['cli']} in {a['folder']}")
            for a in listing["agents"]
        ),
        empty="No agents yet. Ask Cognix to hand a task to one.",
    )
    if folders := listing["folders"]:
        desk.screen.hint(f"Up to {listing['limit']} work at once, in: {', '.join(folders)}")
    else:
        desk.screen.hint("No folder is allowed yet. In a shell, `cognix allow DIR` allows one.")


async def _show(desk: Desk, agent: JsonObject) -> None:
    unsandboxed = "" if agent["sandboxed"] else ", with no sandbox"
    desk.screen.table(
        [
            ("Agent", f"{name_of(agent)} ({agent['id']})"),
            ("State", _state(agent)),
            ("Runs", f"{agent['cli']} in {agent['folder']}{unsandboxed}"),
            ("Created", desk.time(agent["created_at"])),
            ("Task", agent["task"]),
        ]
    )
    message = await desk.get(item("messages", agent["message"]))
    thinking = (await desk.get("/settings"))["show_thinking"]
    run = DetailedRun(desk, agent, thinking=thinking)
    if message["outcome"]:
        run.finish(message)
    else:
        run.catch_up(message)
        run.flush()
    for card in await cards.waiting(desk):
        if card["agent"] == agent["id"]:
            cards.draw(desk, card)


def _state(agent: JsonObject) -> str:
    return f"{agent['state']} · {agent['reason']}" if agent["reason"] else str(agent["state"])
