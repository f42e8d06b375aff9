"""One run of an agent: a prompt, a card for what it asks, and a pause at each cap."""

import contextlib
import math
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import trio
from attrs import evolve

from cognix._actors import Mailbox
from cognix._brains.configured import ConfiguredBrain
from cognix._brains.conversation import Conversation, cause_of, open_conversation
from cognix._hosts import sandbox
from cognix._mail.gate import (
    AskPermission,
    GateMail,
    GoingOn,
    RequestEnded,
    WithdrawAbandoned,
    WithdrawRequests,
)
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
from cognix._timeline.draft import Draft
from cognix.plugin import (
    BrainError,
    Ended,
    Identity,
    Job,
    Occupancy,
    Paragraph,
    Permission,
    Ready,
    Retrying,
    Spent,
    Steered,
    Text,
    Thinking,
    ToolError,
    Work,
    downloads_code,
    redact,
)

from . import folders, launching, records, writes
from .budget import Budget
from .handover import Handover
from .journal import Journal
from .local import LocalAgents
from .steering import Steering
from .workplace import InPlace

SILENCE_SECONDS = 1800.0
"""A build or a test run can be quiet for long."""
_DIFFED_CHARACTERS = 200_000
_CHECK_SECONDS = 1.0
_EXPOSED = "A file that the sandbox hid from it was replaced. Message it to go on in a new one."
_EXPIRED = "Its request got no answer in 12 hours, which counts as a denial. Message it to go on."
_GO_ON = "Go on from where you were."
_ON_COPY = (
    "{} is your copy of the project. The owner reviews your changes to its files when you are "
    "done. Commits are not kept."
)
_ELSEWHERE = "{} is the original. See that what you edit and test is the copy."
_FAILURE_CHARACTERS = 300


class AgentRun:
    """Starts an agent's CLI in the sandbox, follows it, and brings its requests to the gate."""

    def __init__(
        self,
        store: Store,
        settings: SettingsTable,
        local: LocalAgents,
        handover: Handover,
        gate: Mailbox[GateMail],
        note: Message,
        text: str,
    ) -> None:
        assert note.agent
        self._store, self._settings, self._local, self._gate = store, settings, local, gate
        self._handover, self._id, self._text = handover, note.agent, text
        self._draft = Draft(store, note, live=False)
        self._steering = Steering(self._draft)
        self._life = trio.CancelScope()
        self._talk: Conversation | None = None
        self._stop: tuple[str, bool] | None = None
        self._is_ending = False
        self._box: sandbox.Sandbox | None = None
        self._as_hidden: list[int | None] = []
        self._asking = 0
        self._workplace: InPlace | None = None
        self._earlier_edits = ""
        self._budget = Budget()
        self._excess: str | None = None
        """Set from when it reaches its cap until the owner lets it go on."""
        self._begun: set[str] = set()
        self._states: dict[str, str] = {}
        """The last state of each step, of which its note keeps only the newest."""
        self._under_way: dict[str, list[tuple[Permission, Action | None]]] = {}
        """The requests that were allowed, by the step that will tell how they went."""
        self._deciding: dict[trio.CancelScope, str | None] = {}
        """The step of each request that has no answer yet. If the step ends, so does the wait."""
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

    def steer(self, text: str) -> str | None:
        """Says when the agent will get the message. None if this run takes no more."""
        return None if self._stop or self._is_ending else self._steering.add(text, self._talk)

    async def live(self) -> None:
        ended = Ended("interrupted")
        try:
            with self._life:
                ended = await self._work_to_the_end()
        except trio.Cancelled:
            self._draft.drain()
            if not self._store.is_locked:
                self._draft.save()
            raise
        self._is_ending = True
        self._gate.post(WithdrawRequests(self._id))
        try:
            await self._handover.after_run(self._id)
        except (OSError, RequestError) as error:
            ended = Ended("failed", f"Its edits could not be shown. {error}")
        await self._store.writable()
        self._close(ended)
        self.over.set()

    async def _work_to_the_end(self) -> Ended:
        try:
            self._earlier_edits = await self._handover.before_run(self._id)
        except (OSError, RequestError) as error:
            return Ended("failed", str(error))
        ended = await self._work(self._text)
        while not self._stop:
            if ended.outcome == "completed" and self._steering:
                ended = await self._work(_GO_ON)
            elif ended.outcome != "completed" and await self._may_go_on():
                ended = await self._work(f"Cognix paused you to ask about the cost. {_GO_ON}")
            else:
                break
        return ended

    async def _work(self, text: str) -> Ended:
        session = self.agent.session
        ended = await self._try(session, text)
        if ended.outcome == "failed" and not self._talk and session:
            ended = await self._try(None, self._text)  # the CLI may have lost that conversation
        self._talk = None
        self._begun.clear()  # another process may use the same ids
        self._under_way.clear()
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
                journal = self._handover.journal(self._id)
                ready = await self._prepare(cli, root, session, journal)
                if not await self._may_launch(cli.declared.command):
                    return Ended("interrupted")
                prompt = self._prompt(text, ready.cwd, resumed=bool(session))
                ended = await self._converse(ready, prompt)
                await trio.to_thread.run_sync(journal.after_write)
                return ended
        except (BrainError, OSError, RequestError, ToolError) as error:
            return Ended("failed", str(error))

    async def _may_launch(self, command: Sequence[str]) -> bool:
        """A launcher such as `npx` takes settings and code from its folder, as a command does."""
        assert self._workplace
        if not downloads_code(command):
            return True
        request = Permission(id="start", tool="start", arguments={}, command=shlex.join(command))
        if card := await self._workplace.card_for(request, is_listed=True):
            action = await self._ask_owner(card, shlex.join(command))
            if not (action and action.state is State.APPLIED):
                self._stop = self._stop or ("It was not let start on its earlier edits.", False)
                return False
            await self._workplace.begin(request, card)
            self._gate.post(RequestEnded(action.id, None))
        await self._end(request)
        return True

    async def _converse(self, ready: launching.Prepared, prompt: str) -> Ended:
        async with open_conversation(ready.launch, ready.cwd, silence=SILENCE_SECONDS) as talk:
            async with trio.open_nursery() as tasks:
                tasks.start_soon(self._keep_saving)
                tasks.start_soon(self._keep_hidden)
                ended = await self._listen(talk, tasks, prompt)
                tasks.cancel_scope.cancel()
            await talk.hang_up()
            return ended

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

    async def _prepare(
        self, cli: ConfiguredBrain, root: Path, session: str | None, journal: Journal
    ) -> launching.Prepared:
        agent, box = self.agent, await self._local.sandbox(cli)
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
        copy = self._handover.copy(agent) if agent.on_copy else None
        ready = await launching.prepare(cli, job, box, copy, journal, self._local.versions)
        self._workplace, self._box = ready.workplace, ready.box
        self._as_hidden = ready.box.state() if ready.box else []
        return ready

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
                    talk.prompt("\n\n".join([prompt, *self._steering.take_all()]))
                case Steered() if self._steering:
                    self._steering.take()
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
                    await self._follow(talk, report)
                case Permission():
                    self._deciding[scope := trio.CancelScope()] = report.step
                    tasks.start_soon(self._ask, talk, report, scope)
                case Ended("completed") if self._steering and not (self._stop or self._excess):
                    self._draft.hear(Paragraph())
                    talk.prompt("\n\n".join(self._steering.take_all()))
                case Ended():
                    return report
                case _:
                    pass

    def _pay(self, usd: float) -> None:
        self._budget.pay(usd)
        with self._store.transaction(durable=False) as tx:
            agents.save(tx, evolve(self.agent, usd=(self.agent.usd or 0) + usd))
            spend.add_for_agent(tx, self._id, usd=usd)

    async def _follow(self, talk: Conversation, work: Work) -> None:
        self._draft.record(_step(work))
        cut_short = (self._stop or self._excess) and work.state != "done"  # so nothing is known
        if not cut_short:
            self._states[work.id] = work.state
        if work.id not in self._begun:
            self._begun.add(work.id)
            self._budget.steps += 1
            self._check_cap(talk)
        if work.state != "running" and not cut_short:
            for scope in (it for it, step in self._deciding.items() if step == work.id):
                scope.cancel()
            for request, action in self._under_way.pop(work.id, ()):
                await self._end(request)
                if action:
                    self._gate.post(RequestEnded(action.id, _failure(work)))

    async def _end(self, request: Permission) -> None:
        assert self._workplace
        with contextlib.suppress(OSError):  # it is read again when the run ends
            await self._workplace.end(request)

    def _check_cap(self, talk: Conversation) -> None:
        """This comes as a step begins, so that a run that is giving its answer is left to end."""
        cap = self._settings.current.agent_cap_usd
        if not self._excess and (excess := self._budget.excess(cap)):
            self._excess = excess
            self._gate.post(WithdrawRequests(self._id))
            talk.interrupt()

    def _prompt(self, text: str, cwd: Path, *, resumed: bool) -> str:
        """It starts with words of ours: CLIs act on a leading `/command` before any model does."""
        agent = self.agent
        parts = [f"Your task:\n{text}", self._earlier_edits]
        if not (resumed or agent.task == text):
            parts[0] = f"You began this task earlier:\n{agent.task}\n\nNow:\n{text}"
        if agent.copy and not resumed:
            parts.append(_ON_COPY.format(cwd))
            parts += [_ELSEWHERE.format(agent.folder)] * (cwd != Path(agent.folder))
        return "\n\n".join(filter(None, parts))

    async def _keep_saving(self) -> None:
        while True:
            await self._unsaved.wait()
            self._unsaved = trio.Event()
            await self._store.writable()
            self._draft.save()
            await trio.sleep(self._draft.seconds_between_saves)

    async def _keep_hidden(self) -> None:
        while self._box:
            self._check_sandbox()
            await trio.sleep(_CHECK_SECONDS)

    def _check_sandbox(self) -> None:
        if self._box and self._box.state() != self._as_hidden:
            self.stop(_EXPOSED, unasked=True)
            self._life.cancel()

    async def _ask(self, talk: Conversation, request: Permission, scope: trio.CancelScope) -> None:
        assert self._workplace
        allowed, why_not, skipped = False, None, None
        try:
            with scope:
                if not (self._stop or self._excess):
                    allowed, why_not = await self._decide(request, talk)
            if allowed and request.reads and request.reads.search:
                skipped = await self._workplace.skipped(request.reads)
        except (OSError, ValueError) as error:
            allowed, why_not = False, f"Not run. {error}"
        finally:
            self._deciding.pop(scope, None)
        if scope.cancel_called:
            allowed = False
            self._gate.post(WithdrawAbandoned())
            await self._store.writable()
            self._show_waiting()
        if not allowed:
            await self._end(request)
        self._check_sandbox()
        if self._excess:
            return  # the pause has withdrawn the request, which is no denial
        if why_not:
            talk.refuse(request.id, why_not)
        elif skipped is None or self._stop:
            talk.permit(request.id, allowed=allowed and not self._stop)
        else:
            talk.permit_search(request.id, skipped)

    async def _decide(self, request: Permission, talk: Conversation) -> tuple[bool, str | None]:
        """Whether it is allowed, and the reason if there is one for the agent."""
        assert self._workplace
        home, command, action = self._local.home, request.command, None
        is_listed = bool(command and folders.needs_no_card(home, self.agent.folder, command))
        if card := await self._workplace.card_for(request, is_listed=is_listed):
            if not (action := await self._ask_owner(card, command or request.tool)):
                return False, None
            if action.state is State.DENIED and action.reason:
                if not talk.tells_reasons:
                    self._steering.add(f"I denied your request: {action.reason}", talk)
                return False, f"The owner denied this, and says: {action.reason}"
            if action.state is not State.APPLIED:
                return False, action.reason and f"Not run. {action.reason}"
        await self._workplace.begin(request, card)
        if request.step:
            self._under_way.setdefault(request.step, []).append((request, action))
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
        self._steering.give_up()
        agent, unasked = self.agent, False
        if self._stop:
            reason, unasked = self._stop
            follow_up = agent.follow_up if unasked else None
            agent = evolve(agent, state="interrupted", reason=reason, follow_up=follow_up)
        elif ended.outcome == "completed":
            agent = evolve(agent, state="finished")
        else:
            agent = evolve(agent, state="failed", reason=cause_of(ended))
        with self._store.transaction() as tx:
            run = self._draft.finish(tx, completed=agent.state == "finished")
            records.end(tx, agent, run, self._states.values(), unasked=unasked)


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
