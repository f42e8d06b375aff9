"""Coding agents: their runs as they happen, and the commands about them."""

from collections.abc import Sequence

from cognix.plugin import JsonObject

from . import cards
from .desk import Desk, Mistake, item, split_word, unknown
from .reply import Reply, step_line
from .screen import Lane, one_line

AT_WORK = ("working", "waiting")
_ENDINGS = {
    "completed": ("finished.", "green"),
    "interrupted": ("was interrupted: its work is not complete.", "yellow"),
    "limit": ("was cut short by a usage limit: its work is not complete.", "yellow"),
    "failed": ("failed.", "red"),
}


class Run(Reply):
    """One run of an agent, in a lane that bears its name."""

    def __init__(self, desk: Desk, agent: JsonObject, *, thinking: bool) -> None:
        self.agent = agent
        self._lane = Lane(desk.screen, lambda: name_of(self.agent))
        super().__init__(self._lane, self._lane, thinking=thinking, prefix=desk.prefix)

    def finish(self, message: JsonObject) -> None:
        super().finish(message)
        self._lane.close(*_ENDINGS[message["outcome"]], reason=message["reason"] or "")

    def _describe(self, step: JsonObject) -> str:
        """Even after a card, which tells only that the step was allowed and not how it went."""
        return step_line(step)


class _DetailedRun(Run):
    def _describe(self, step: JsonObject) -> str:
        head = step_line(step) or f"{step['label']} ({step['state']})"
        details = [step[field] for field in ("input", "diff", "output")]
        return "\n".join([head, *(text.rstrip() for text in details if text and text not in head)])


def name_of(agent: JsonObject) -> str:
    return one_line(agent["name"], 40)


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
            stopped = await desk.client.request("POST", f"{route}/stop")
            if not desk.in_chat:  # there, the run's own ending tells of it
                desk.screen.show(f"{name_of(stopped)}: {_state(stopped)}")
        case "rename", name if name:
            renamed = await desk.client.request("PATCH", route, json={"name": name})
            desk.screen.show(f"{name_of(agent)} is now {name_of(renamed)}.")
        case "message", _ if text:
            await desk.client.request("POST", f"{route}/messages", json={"text": text})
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
    run = _DetailedRun(desk, agent, thinking=thinking)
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
