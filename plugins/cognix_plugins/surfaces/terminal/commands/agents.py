"""/agents: listing coding agents, and dealing with one."""

from cognix.client import Agent, as_record

from ..._shared.api import item
from ..._shared.runs import cost
from .. import cards
from ..addressing import agent_named, waiting_for
from ..reply import DetailedAgentOutput, name_of
from ..screen import one_line
from ..terminal import CommandError, Terminal, unknown
from ..usage import AGENT_VERBS
from ..words import split_word


async def agents(term: Terminal, words: str) -> None:
    verb, rest = split_word(words)
    if verb in ("", "list"):
        await _list(term)
        return
    if verb not in AGENT_VERBS or not rest:
        raise term.usage_error("agents")
    agent, text = agent_named(await term.agents(), rest)
    if not agent:
        keys = [*term.names, *term.names.values()]
        raise unknown("agent", split_word(rest)[0], keys, f"{term.prefix}agents")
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
            when = (await term.post(f"{route}/messages", {"text": text})).get("delivery")
            if not term.in_chat:
                resumed = f"{name_of(agent)} is working on it. `cognix` shows it live."
                term.screen.show(when or resumed)
        case "review", "":
            await _show_edits(term, as_record(Agent, await term.post(f"{route}/review")))
        case "drop", "":
            await term.delete(f"{route}/copy")
            term.screen.show(f"The copy of {name_of(agent)} is dropped, with its edits.")
        case _:
            raise term.usage_error("agents")


async def _list(term: Terminal) -> None:
    listing = await term.get("/agents")
    known = await term.agents()
    term.screen.table(
        ((a.id, name_of(a), _standing(a), f"{one_line(a.task)}\n{_place(a)}") for a in known),
        empty="No agents yet. Ask Cognix to hand a task to one.",
    )
    if folders := listing["folders"]:
        term.screen.hint(f"Up to {listing['limit']} work at once, in: {', '.join(folders)}")
    else:
        term.screen.hint("No folder is allowed yet. In a shell, `cognix allow DIR` allows one.")
    for card in await term.cards(state="pending"):
        if card.agent:
            cards.draw(term, card)


async def _show(term: Terminal, agent: Agent) -> None:
    unsandboxed = "" if agent.sandboxed else ", with no sandbox"
    term.screen.table(
        [
            ("Agent", f"{name_of(agent)} ({agent.id})"),
            ("State", _state(agent)),
            ("Runs", f"{_place(agent)}{unsandboxed}"),
            ("Created", term.time(agent.created_at)),
            ("Task", agent.task),
            *([("Then", agent.follow_up)] if agent.follow_up else []),
        ]
    )
    thinking = (await term.get("/settings"))["show_thinking"]
    run = DetailedAgentOutput(term, agent, thinking=thinking)
    if agent.message:
        run.update(await term.message(agent.message))
        run.flush()
    waiting = await waiting_for(term, agent)
    for card in waiting:
        cards.draw(term, card)
    if agent.edits and not waiting:
        cards.draw(term, await term.card(agent.edits))
    if agent.copy and not (waiting or agent.is_running):
        how = f"{term.prefix}agents review|drop {name_of(agent)}"
        term.screen.warn(f"Its edits are still on its copy: {how}")


async def _show_edits(term: Terminal, agent: Agent) -> None:
    if not (agent.copy and agent.edits):
        term.screen.show("Its copy had no edits, and is removed.")
    elif (card := await term.card(agent.edits)).id not in term.shown or card.id in term.seen:
        cards.draw(term, card)  # unless its own event has just drawn it


def _place(agent: Agent) -> str:
    return f"{agent.cli} in {'a copy of ' * agent.on_copy}{agent.folder}"


def _standing(agent: Agent) -> str:
    return " · ".join(filter(None, [(agent.verdict or agent.state).lower(), cost(agent)]))


def _state(agent: Agent) -> str:
    return " · ".join(filter(None, [_standing(agent), agent.reason]))
