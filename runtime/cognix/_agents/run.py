"""One run of an agent: a prompt, a card for what it asks, and a pause at each cap."""

import contextlib
import math
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

import trio
from attrs import evolve

from cognix._actors import Mailbox
from cognix._brains.configured import ConfiguredBrain
from cognix._brains.conversation import Conversation, cause_of, open_conversation
from cognix._hosts import sandbox
from cognix._mail.gate import AskPermission, GateMail, GoingOn, RequestEnded, WithdrawRequests
from cognix._model.errors import RequestError
from cognix._model.json_values import storable
from cognix._model.messages import Message, Step
from cognix._store import agents, spend
from cognix._store.actions import Action, State
from cognix._store.agents import Agent
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix._timeline.cards import brief, excerpt
from cognix._timeline.diffs import changed_lines, unified
from cognix._timeline.draft import SAVE_SECONDS, Draft
from cognix.plugin import (
    BrainError,
    Ended,
    Identity,
    Job,
    Launch,
    Occupancy,
    Paragraph,
    Permission,
    Ready,
    Retrying,
    Spent,
    Text,
    Thinking,
    ToolError,
    Work,
    redact,
)

from . import folders, records, writes
from .budget import Budget
from .local import LocalAgents
from .reads import ReadRules

T = TypeVar("T")
Asked = TypeVar("Asked")

SILENCE_SECONDS = 1800.0
"""A build or a test run can be quiet for long."""
_DIFFED_CHARACTERS = 200_000
_CHECK_SECONDS = 1.0
_EXPOSED = "A file that the sandbox hid from it was replaced. Message it to go on in a new one."
_EXPIRED = "Its request got no answer in 12 hours, which counts as a denial. Message it to go on."
_GO_ON = "Cognix paused you to ask the owner about the cost. Go on from where you were."
_FAILURE_CHARACTERS = 300


class AgentRun:
    """Starts an agent's CLI in the sandbox, follows it, and brings its requests to the gate."""

    def __init__(
        self,
        store: Store,
        settings: SettingsTable,
        local: LocalAgents,
        gate: Mailbox[GateMail],
        agent_id: str,
        note: Message,
        text: str,
    ) -> None:
        self._store, self._settings, self._local, self._gate = store, settings, local, gate
        self._id = agent_id
        self._text = text
        self._draft = Draft(store, note, live=False)
        self._life = trio.CancelScope()
        self._talk: Conversation | None = None
        self._stop: tuple[str, bool] | None = None
        self._box: sandbox.Sandbox | None = None
        self._as_hidden: list[int | None] = []
        self._asking = 0
        self._reads: ReadRules | None = None
        self._budget = Budget()
        self._excess: str | None = None
        """Set from when it reaches its cap until the owner lets it go on."""
        self._begun: set[str] = set()
        self._awaiting_result: dict[str, list[str]] = {}
        """The actions that the owner has allowed, by the step that will tell how they went."""
        self._unsaved = trio.Event()
        self.over = trio.Event()

    @property
    def agent(self) -> Agent:
        agent = agents.get(self._store, self._id)
        assert agent
        return agent

    def stop(self, reason: str, *, unasked: bool = False) -> None:
        self._stop = self._stop or (reason, unasked)
        self._gate.post(WithdrawRequests(self._id))
        if self._talk:
            self._talk.interrupt()
        else:
            self._life.cancel()

    async def live(self) -> None:
        ended = Ended("interrupted")
        try:
            with self._life:
                ended = await self._work(self._text)
                while self._excess and ended.outcome != "completed" and await self._may_go_on():
                    ended = await self._work(_GO_ON)
        except trio.Cancelled:
            self._draft.drain()
            if not self._store.is_locked:
                self._draft.save()
            raise
        self._gate.post(WithdrawRequests(self._id))
        await self._store.writable()
        self._close(ended)
        self.over.set()

    async def _work(self, text: str) -> Ended:
        session = self.agent.session
        ended = await self._try(session, text)
        if ended.outcome == "failed" and not self._talk and session:
            ended = await self._try(None, self._text)  # the CLI may have lost that conversation
        self._talk = None
        self._begun.clear()  # another process may use the same ids
        self._awaiting_result.clear()
        return ended

    async def _may_go_on(self) -> bool:
        """Ask for one more cap's worth. Its process has ended, so it spends nothing meanwhile."""
        if self._stop or not self._excess:
            return False
        asked = {"agent": self.agent.name}
        request = GoingOn(id="cap", tool="continue", arguments=asked, excess=self._excess)
        action = await self._ask_owner(request, f"It has {self._excess}.")
        if not (action and action.state is State.APPLIED):
            self._stop = self._stop or (f"It has {self._excess}. Message it to go on.", False)
            return False
        self._gate.post(RequestEnded(action.id, None))
        self._budget, self._excess = Budget(), None
        self._draft.hear(Paragraph())
        return True

    async def _try(self, session: str | None, text: str) -> Ended:
        try:
            with self._folders() as root:
                cli = self._local.cli(self.agent.cli)
                session = session if "resume" in cli.declared.can else None
                launch = await self._launch(cli, root, session)
                folder = Path(self.agent.folder)
                prompt = self._prompt(text, resumed=bool(session))
                async with open_conversation(launch, folder, silence=SILENCE_SECONDS) as talk:
                    async with trio.open_nursery() as tasks:
                        tasks.start_soon(self._keep_saving)
                        tasks.start_soon(self._keep_hidden)
                        ended = await self._listen(talk, tasks, prompt)
                        tasks.cancel_scope.cancel()
                    await talk.hang_up()
                    return ended
        except (BrainError, OSError, RequestError, ToolError) as error:
            return Ended("failed", str(error))

    @contextlib.contextmanager
    def _folders(self) -> Iterator[Path]:
        root = self._local.home.agents_dir / self._id
        shutil.rmtree(root / "scratch", ignore_errors=True)
        for name in ("scratch", "keep"):
            (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            yield root
        finally:
            shutil.rmtree(root / "scratch", ignore_errors=True)

    async def _launch(self, cli: ConfiguredBrain, root: Path, session: str | None) -> Launch:
        agent = self.agent
        assert cli.declared.agent
        box = await self._local.sandbox(cli)
        if agent.sandboxed and not box:
            raise BrainError("The sandbox that it was approved with no longer works.")
        job = Job(
            command=cli.declared.command,
            env=cli.env,
            cwd=Path(agent.folder),
            scratch=root / "scratch",
            keep=root / "keep",
            resume=session,
        )
        launch = await cli.run_plugin(Launch, cli.declared.agent, job)
        self._reads = ReadRules(job.cwd, cli.env, launch.guards)
        if not box:
            if denied := next(filter(Path.exists, [*launch.hidden, *launch.read_only]), None):
                raise BrainError(f"Your rules guard {denied}, and there is no sandbox to do that.")
            return launch
        home = Path(cli.env.get("HOME", job.cwd))
        box = box.narrowed(launch.hidden, launch.read_only, home)
        self._box, self._as_hidden = box, box.state()
        return evolve(launch, argv=box.wrap(launch.argv, [job.cwd, job.scratch, job.keep, home]))

    async def _listen(self, talk: Conversation, tasks: trio.Nursery, prompt: str) -> Ended:
        while True:
            try:
                report = await talk.receive()
            except BrainError as error:
                return Ended("failed", str(error))
            await self._store.writable()
            match report:
                case Ready() if not self._talk:
                    self._talk = talk
                    talk.prompt(prompt)
                case Identity(session=str(session)) if session != self.agent.session:
                    with self._store.transaction(durable=False) as tx:
                        agents.save(tx, evolve(self.agent, session=session))
                case Spent(usd) if 0 < usd < math.inf:
                    self._pay(usd)
                case Occupancy():
                    self._budget.replies += 1
                    if self._budget.is_out_of_steps:
                        self._check_cap(talk)
                case Text() | Thinking() | Paragraph() | Retrying():
                    if self._draft.is_overgrown:
                        return Ended("failed", "Its output grew past the limit of 32 MiB.")
                    self._draft.hear(report)
                    self._unsaved.set()
                case Work():
                    self._follow(talk, report)
                case Permission():
                    tasks.start_soon(self._ask, talk, report)
                case Ended():
                    return report
                case _:
                    pass

    def _pay(self, usd: float) -> None:
        self._budget.pay(usd)
        with self._store.transaction(durable=False) as tx:
            agents.save(tx, evolve(self.agent, usd=(self.agent.usd or 0) + usd))
            spend.add_for_agent(tx, self._id, usd=usd)

    def _follow(self, talk: Conversation, work: Work) -> None:
        self._draft.record(_step(work))
        cut_short = (self._stop or self._excess) and work.state != "done"  # so nothing is known
        if work.state != "running" and not cut_short:
            for action in self._awaiting_result.pop(work.id, ()):
                self._gate.post(RequestEnded(action, _failure(work)))
        if work.id not in self._begun:
            self._begun.add(work.id)
            self._budget.steps += 1
            self._check_cap(talk)

    def _check_cap(self, talk: Conversation) -> None:
        """This comes as a step begins, so that a run that is giving its answer is left to end."""
        cap = self._settings.current.agent_cap_usd
        if not self._excess and (excess := self._budget.excess(cap)):
            self._excess = excess
            self._gate.post(WithdrawRequests(self._id))
            talk.interrupt()

    def _prompt(self, text: str, *, resumed: bool) -> str:
        """It starts with words of ours: CLIs act on a leading `/command` before any model does."""
        task = self.agent.task
        if resumed or task == text:
            return f"Your task:\n{text}"
        return f"You began this task earlier:\n{task}\n\nNow:\n{text}"

    async def _keep_saving(self) -> None:
        while True:
            await self._unsaved.wait()
            self._unsaved = trio.Event()
            await self._store.writable()
            self._draft.save()
            await trio.sleep(SAVE_SECONDS)

    async def _keep_hidden(self) -> None:
        while self._box:
            self._check_sandbox()
            await trio.sleep(_CHECK_SECONDS)

    def _check_sandbox(self) -> None:
        if self._box and self._box.state() != self._as_hidden:
            self.stop(_EXPOSED, unasked=True)
            self._life.cancel()

    async def _ask(self, talk: Conversation, request: Permission) -> None:
        allowed, why_not = False, None
        if not (self._stop or self._excess):
            allowed, why_not = await self._decide(request)
        skipped = None
        if allowed and request.reads and request.reads.search:
            assert self._reads
            try:
                skipped = await _in_thread(self._reads.skipped, request.reads)
            except OSError:
                allowed = False
        self._check_sandbox()
        if self._excess:
            return  # the pause has withdrawn the request, which is no denial
        if why_not:
            talk.refuse(request.id, f"Not run. {why_not}")
        elif skipped is None or self._stop:
            talk.permit(request.id, allowed=allowed and not self._stop)
        else:
            talk.permit_search(request.id, skipped)

    async def _decide(self, request: Permission) -> tuple[bool, str | None]:
        """Whether it is allowed, and the reason if Cognix itself stood in the way."""
        agent, command = self.agent, request.command
        if request.edits or request.writes:
            assert self._reads
            check = partial(writes.checked, folder=self._reads.folder, env=self._reads.env)
            request = await _in_thread(check, request)
        elif command and folders.needs_no_card(self._local.home, agent.folder, command):
            return True, None
        elif request.reads and self._reads:
            if not await _in_thread(self._reads.takes_a_card, request.reads):
                return True, None
            request = evolve(request, reads=self._reads.followed(request.reads))
        action = await self._ask_owner(request, command or request.tool)
        if not (action and action.state is State.APPLIED):
            return False, action.reason if action else None
        if request.step:
            self._awaiting_result.setdefault(request.step, []).append(action.id)
        return True, None

    async def _ask_owner(self, request: Permission, detail: str) -> Action | None:
        """Show a card, and give its action once that has settled."""
        await self._store.writable()
        self._draft.drain()
        self._draft.save()
        self._asking += 1
        try:
            self._show_waiting(detail)
            action = await AskPermission(self.agent, request).ask(self._gate)
        except RequestError:
            action = None
        finally:
            self._asking -= 1
        if action and action.state is State.EXPIRED:
            self.stop(_EXPIRED, unasked=True)
        await self._store.writable()
        self._show_waiting()
        return action

    def _show_waiting(self, detail: str = "") -> None:
        agent = evolve(self.agent, state="waiting" if self._asking else "working")
        if agent != self.agent:
            with self._store.transaction() as tx:
                records.move(tx, agent, detail)

    def _close(self, ended: Ended) -> None:
        """Once a stop was asked for, it was interrupted, whatever the CLI goes on to say."""
        agent, unasked = self.agent, False
        if self._stop:
            agent, unasked = evolve(agent, state="interrupted", reason=self._stop[0]), self._stop[1]
        elif ended.outcome == "completed":
            agent = evolve(agent, state="finished")
        else:
            agent = evolve(agent, state="failed", reason=cause_of(ended))
        with self._store.transaction() as tx:
            run = self._draft.finish(tx, completed=agent.state == "finished")
            records.end(tx, agent, run, unasked=unasked)


async def _in_thread(judge: Callable[[Asked], T], asked: Asked) -> T:
    return await trio.to_thread.run_sync(judge, asked, abandon_on_cancel=True)


def _failure(work: Work) -> str | None:
    if work.state == "done":
        return None
    if work.state == "refused":
        return "A later request for the same step was denied."
    status = f"It exited with status {work.exit_status}." if work.exit_status else ""
    last_words = str(redact(work.output)).strip()[-_FAILURE_CHARACTERS:]
    return f"{status} {last_words}".strip() or "The agent reported that it failed."


def _step(work: Work) -> Step:
    small = [it for it in work.edits if len(it.before) + len(it.after) <= _DIFFED_CHARACTERS]
    # The file may be private, and a step is stored before the owner is asked.
    diff = changed_lines(unified([writes.without_carriage_returns(it) for it in small]))
    return Step(
        id=storable(work.id),
        tool=work.kind,
        kind=work.kind,
        state=work.state,
        label=brief(work.label),
        input=excerpt(redact(work.input)),
        output=excerpt(redact(work.output)),
        diff=excerpt(redact(diff)),
    )
