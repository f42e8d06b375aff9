"""The agents as tools and routes see them."""

from collections.abc import Awaitable
from pathlib import Path
from typing import TypeVar

from attrs import evolve, frozen

from cognix._actors import Mailbox
from cognix._brains.choice import BrainChoice
from cognix._brains.configured import ConfiguredBrain
from cognix._home.folders import Home
from cognix._hosts.hosts import Hosts
from cognix._hosts.sandbox import Sandbox
from cognix._mail.agents import AgentsMail, ReviewCopy, Start, StopAgent, Tell
from cognix._model.errors import RequestError
from cognix._model.json_values import storable
from cognix._model.strict import did_you_mean
from cognix._store import actions, agents, messages
from cognix._store.agents import Agent
from cognix._store.database import Store, new_id
from cognix._timeline import cards
from cognix.plugin import JsonObject, ToolError, downloads_code, redact

from . import folders
from .versions import Versions

T = TypeVar("T")

MAX_TASK_CHARACTERS = 32_000
MAX_NAME_CHARACTERS = 60
_RESULT_CHARACTERS = 12_000
_STEPS_SHOWN = 20


class Busy(ToolError):
    """It cannot be done now, though it can later."""


@frozen
class LocalAgents:
    """The coding agents on this machine: what may be asked of one, and the way to ask."""

    _store: Store
    home: Home
    _hosts: Hosts
    _brains: BrainChoice
    _runner: Mailbox[AgentsMail]
    versions: Versions

    def all(self) -> list[JsonObject]:
        return [agent.view() for agent in agents.latest(self._store)]

    def get(self, agent_id: str) -> JsonObject | None:
        agent = agents.get(self._store, agent_id)
        return agent.view() if agent else None

    def output(self, agent_id: str) -> JsonObject:
        agent = self._find(agent_id)
        run = messages.get(self._store, agent.message or "")
        assert run
        steps = [f"{step.state}: {step.label}" for step in run.steps[-_STEPS_SHOWN:]]
        edits = actions.get(self._store, agent.edits or "")
        told = {"edits": cards.card(self._store, edits).headline} if edits else {}
        return {"last_steps": steps, "text": run.text[-_RESULT_CHARACTERS:]} | told

    def options(self) -> JsonObject:
        config = folders.current(self.home)
        clis = [it.name for it in self._capable().values() if it.executable()]
        usable = folders.usable(self.home, config)
        return {"clis": clis, "folders": list(usable), "limit": config.agents.limit}

    def cli(self, name: str | None) -> ConfiguredBrain:
        capable = self._capable()
        if name is None:
            installed = [it.name for it in capable.values() if it.executable()]
            brain = self._brains.name
            name = brain if brain in installed else next(iter([*installed, *capable]), "")
        if not (cli := capable.get(name or "")):
            raise ToolError(f"That CLI cannot be an agent. {did_you_mean(name or '', [*capable])}")
        if not cli.executable():
            raise ToolError(cli.problem())
        return cli

    async def sandbox(self, cli: ConfiguredBrain) -> Sandbox | None:
        """The sandbox for this CLI, if one is shown to work here."""
        return await self._hosts.sandbox(cli.env)

    async def plan(
        self,
        task: str,
        *,
        cli: str | None,
        folder: str | None,
        name: str | None,
        follow_up: str | None = None,
    ) -> JsonObject:
        """Nothing of the CLI's is run, not even to ask its version."""
        chosen, path = self.cli(cli), folders.allowed(self.home, folder)
        _check_text(task)
        if follow_up:
            _check_text(follow_up, "then")
        self.check_room()
        taken = {agent["name"] for agent in self.all()}
        numbered = (path.name[:40] + f"-{n}" * (n > 1) for n in range(1, len(taken) + 2))
        return {
            "name": _checked_name(
                name or next(it for it in numbered if it not in taken) or "agent"
            ),
            "cli": chosen.name,
            "command": list(chosen.declared.command),
            "downloads": downloads_code(chosen.declared.command),
            "folder": str(path),
            "task": task,
            "sandboxed": bool(await self.sandbox(chosen)),
        } | ({"follow_up": follow_up} if follow_up else {})

    async def create(self, plan: JsonObject, turn: str, *, on_copy: bool = False) -> JsonObject:
        fields = {key: plan[key] for key in ("name", "cli", "folder", "task", "sandboxed")}
        fields |= {"follow_up": plan.get("follow_up"), "on_copy": on_copy}
        agent = Agent(id=new_id("ag"), created_at=self._store.now(), turn=turn, **fields)
        await self._ask(Start(agent).ask(self._runner))
        return self._find(agent.id).view()

    def check_message(self, agent_id: str, text: str) -> None:
        agent = self._find(agent_id)
        _check_text(text)
        if not agent.is_running:
            self.check_room()
        self.cli(agent.cli)
        if folders.allowed(self.home, agent.folder) != Path(agent.folder):
            raise ToolError(f"{agent.folder} now leads somewhere else.")

    async def message(self, agent_id: str, text: str, turn: str | None = None) -> JsonObject:
        self.check_message(agent_id, text)
        delivery = await self._ask(Tell(agent_id, storable(text), turn).ask(self._runner))
        return self._find(agent_id).view() | ({"delivery": delivery} if delivery else {})

    async def review(self, agent_id: str, *, drop: bool = False) -> JsonObject:
        await self._ask(ReviewCopy(self._find(agent_id).id, drop).ask(self._runner))
        return self._find(agent_id).view()

    async def stop(self, agent_id: str) -> JsonObject:
        await StopAgent(self._find(agent_id).id).ask(self._runner, urgent=True)
        return self._find(agent_id).view()

    def rename(self, agent_id: str, name: str) -> JsonObject:
        agent = evolve(self._find(agent_id), name=_checked_name(name))
        with self._store.transaction() as tx:
            agents.save(tx, agent)
        return agent.view()

    def check_room(self) -> None:
        limit = folders.current(self.home).agents.limit
        if len(agents.running(self._store)) >= limit:
            raise Busy(f"The limit of {limit} at once is reached. Wait for an agent, or stop one.")

    async def _ask(self, asking: Awaitable[T]) -> T:
        try:
            return await asking
        except RequestError as crash:
            raise ToolError(str(crash)) from None

    def _find(self, agent_id: str) -> Agent:
        if not (agent := agents.get(self._store, agent_id)):
            raise ToolError("There is no agent with that id.")
        return agent

    def _capable(self) -> dict[str, ConfiguredBrain]:
        return {name: it for name, it in self._brains.catalog.brains.items() if it.declared.agent}


def _check_text(text: str, name: str = "text") -> None:
    if not text.strip() or len(text) > MAX_TASK_CHARACTERS:
        raise ToolError(f"`{name}` must have 1 to {MAX_TASK_CHARACTERS:,} characters.")
    if redact(text, doubtful=False) != text:
        raise ToolError("That looks like a secret, and Cognix never passes one on.")


def _checked_name(name: str) -> str:
    name = name.strip()
    if not (0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable()) or redact(name) != name:
        raise ToolError(f"`name` must have 1 to {MAX_NAME_CHARACTERS} printable characters.")
    return name
