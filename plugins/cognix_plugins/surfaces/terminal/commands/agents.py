"""/agents: listing coding agents, and dealing with one."""

from collections.abc import Sequence

from cognix.client import Agent, as_record

from ..._shared.api import item
from .. import cards
from ..reply import DetailedAgentOutput, name_of
from ..screen import one_line
from ..terminal import CommandError, Terminal, unknown
from ..words import split_word


async def agents(term: Terminal, words: str) -> None:
    verb, rest = split_word(words)
    if verb in ("", "list"):
        await _list(term)
        return
    if verb not in ("show", "stop", "rename", "message") or not rest:
        raise term.usage_error("agents")
    agent, text = _named(term, await term.agents(), rest)
    route = item("agents", agent.id)
    match verb, text:
        case "show", "":
            await _show(term, agent)
        case "stop", "":
            if not agent.is_running:
                raise CommandError(f"{name_of(agent)} is not running: {_state(agent)}")
            stopped = as_record(Agent, await term.post(f"{route}/stop"))
            if not term.in_chat:  # there, the run's own ending tells of it
                term.screen.show(f"{name_of(stopped)}: {_state(stopped)}")
        case "rename", name if name:
            renamed = as_record(Agent, await term.patch(route, {"name": name}))
            term.screen.show(f"{name_of(agent)} is now {name_of(renamed)}.")
        case "message", _ if text:
            await term.post(f"{route}/messages", {"text": text})
            if not term.in_chat:
                term.screen.show(f"{name_of(agent)} is working on it. `cognix` shows it live.")
        case _:
            raise term.usage_error("agents")


def _named(term: Terminal, known: Sequence[Agent], words: str) -> tuple[Agent, str]:
    """The agent whose id or name the words start with, and the words after that."""
    keys = [(key, agent) for agent in known for key in (agent.id, agent.name)]
    fits = [
        (key, agent)
        for key, agent in keys
        if words.startswith(key) and not words[len(key) :][:1].strip()
    ]
    if not fits:
        raise unknown("agent", split_word(words)[0], dict(keys), f"{term.prefix}agents")
    longest = max((key for key, _ in fits), key=len)
    if len(namesakes := [agent for key, agent in fits if key == longest]) > 1:
        ids = ", ".join(agent.id for agent in namesakes)
        raise CommandError(f"{len(namesakes)} agents have that name. Give an id: {ids}")
    return namesakes[0], words[len(longest) :].strip()


async def _list(term: Terminal) -> None:
    listing = await term.get("/agents")
    term.screen.table(
        (
            (a.id, name_of(a), a.state, f"{one_line(a.task)}\n{a.cli} in {a.folder}")
            for a in as_record(tuple[Agent, ...], listing["agents"])
        ),
        empty="No agents yet. Ask Cognix to hand a task to one.",
    )
    if folders := listing["folders"]:
        term.screen.hint(f"Up to {listing['limit']} work at once, in: {', '.join(folders)}")
    else:
        term.screen.hint("No folder is allowed yet. In a shell, `cognix allow DIR` allows one.")


async def _show(term: Terminal, agent: Agent) -> None:
    unsandboxed = "" if agent.sandboxed else ", with no sandbox"
    term.screen.table(
        [
            ("Agent", f"{name_of(agent)} ({agent.id})"),
            ("State", _state(agent)),
            ("Runs", f"{agent.cli} in {agent.folder}{unsandboxed}"),
            ("Created", term.time(agent.created_at)),
            ("Task", agent.task),
        ]
    )
    thinking = (await term.get("/settings"))["show_thinking"]
    run = DetailedAgentOutput(term, agent, thinking=thinking)
    if agent.message:
        run.update(await term.message(agent.message))
        run.flush()
    for card in await term.cards(state="pending"):
        if card.agent == agent.id:
            cards.draw(term, card)


def _state(agent: Agent) -> str:
    return f"{agent.state} · {agent.reason}" if agent.reason else agent.state
