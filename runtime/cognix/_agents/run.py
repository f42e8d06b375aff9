"""One run of an agent: one process, one prompt, and a card for all that it asks."""

import contextlib
import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import trio
from attrs import evolve

from cognix._convert import storable
from cognix._driver.conversation import Conversation, open_conversation
from cognix._errors import Refusal, cause_of
from cognix._gate.cards import brief, excerpt
from cognix._gate.diffs import unified
from cognix._gate.mail import Petition, WithdrawRequests
from cognix._parts import Parts
from cognix._store import agents
from cognix._store.actions import State
from cognix._store.agents import Agent
from cognix._store.messages import Message, Step
from cognix._thread.draft import SAVE_SECONDS, Draft
from cognix.plugin import (
    BrainError,
    Edit,
    Ended,
    Identity,
    Job,
    Launch,
    Paragraph,
    Permission,
    Ready,
    Retrying,
    Spent,
    Text,
    Thinking,
    ToolError,
    Work,
    decode_text,
    redact,
)

from . import folders, records, sandbox

SILENCE_SECONDS = 1800.0
"""A build or a test run can be quiet for long."""
_DIFFED_CHARACTERS = 200_000
_CHECK_SECONDS = 1.0
_EXPOSED = "A file that the sandbox hid from it was replaced. Message it to go on in a new one."
_EXPIRED = "Its request got no answer in 12 hours, which counts as a denial. Message it to go on."


class Run:
    def __init__(self, parts: Parts, agent_id: str, note: Message, text: str) -> None:
        self._parts = parts
        self._store = parts.store
        self._id = agent_id
        self._text = text
        self._draft = Draft(parts.store, note, live=False)
        self._life = trio.CancelScope()
        self._talk: Conversation | None = None
        self._stop: tuple[str, bool] | None = None
        self._box: sandbox.Sandbox | None = None
        self._as_hidden: list[int | None] = []
        self._asking = 0
        self._unsaved = trio.Event()
        self.over = trio.Event()

    @property
    def agent(self) -> Agent:
        agent = agents.get(self._store, self._id)
        assert agent
        return agent

    def stop(self, reason: str, *, unasked: bool = False) -> None:
        self._stop = self._stop or (reason, unasked)
        self._parts.gate.overtake(WithdrawRequests(self._id))
        if self._talk:
            self._talk.interrupt()
        else:
            self._life.cancel()

    async def live(self) -> None:
        ended = Ended("interrupted")
        try:
            with self._life:
                session = self.agent.session
                ended = await self._try(session)
                if ended.outcome == "failed" and not self._talk and session:
                    ended = await self._try(None)  # the CLI may have lost that conversation
        except trio.Cancelled:
            self._draft.drain()
            self._draft.save()
            raise
        self._parts.gate.overtake(WithdrawRequests(self._id))
        self._close(ended)
        self.over.set()

    async def _try(self, session: str | None) -> Ended:
        try:
            with self._folders() as root:
                launch = await self._launch(root, session)
                folder = Path(self.agent.folder)
                async with open_conversation(launch, folder, silence=SILENCE_SECONDS) as talk:
                    async with trio.open_nursery() as tasks:
                        tasks.start_soon(self._keep_saving)
                        tasks.start_soon(self._keep_hidden)
                        ended = await self._listen(talk, tasks, resumed=bool(session))
                        tasks.cancel_scope.cancel()
                    await talk.hang_up()
                    return ended
        except (BrainError, OSError, Refusal, ToolError) as error:
            return Ended("failed", str(error))

    @contextlib.contextmanager
    def _folders(self) -> Iterator[Path]:
        root = self._parts.home.agents_dir / self._id
        shutil.rmtree(root / "scratch", ignore_errors=True)
        for name in ("scratch", "keep"):
            (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            yield root
        finally:
            shutil.rmtree(root / "scratch", ignore_errors=True)

    async def _launch(self, root: Path, session: str | None) -> Launch:
        agent = self.agent
        cli = self._parts.agents.cli(agent.cli)
        assert cli.declared.agent
        box = await sandbox.proved(self._parts, cli.env)
        if agent.sandboxed and not box:
            raise BrainError("The sandbox that it was approved with no longer works.")
        job = Job(
            command=cli.declared.command,
            env=cli.env,
            cwd=Path(agent.folder),
            scratch=root / "scratch",
            keep=root / "keep",
            resume=session if "resume" in cli.declared.can else None,
        )
        launch = await cli.run_plugin(Launch, cli.declared.agent, job)
        if not box:
            return launch
        self._box, self._as_hidden = box, box.state()
        shown = [job.cwd, job.scratch, job.keep, Path(cli.env.get("HOME", job.cwd))]
        return evolve(launch, argv=box.wrap(launch.argv, shown))

    async def _listen(self, talk: Conversation, tasks: trio.Nursery, *, resumed: bool) -> Ended:
        while True:
            try:
                report = await talk.receive()
            except BrainError as error:
                return Ended("failed", str(error))
            match report:
                case Ready() if not self._talk:
                    self._talk = talk
                    talk.prompt(self._prompt(resumed=resumed))
                case Identity(session=str(session)) if session != self.agent.session:
                    self._update(session=session)
                case Spent(usd) if 0 < usd < math.inf:
                    self._update(usd=(self.agent.usd or 0) + usd)
                case Text() | Thinking() | Paragraph() | Retrying():
                    if self._draft.is_overgrown:
                        return Ended("failed", "Its output grew past the limit of 32 MiB.")
                    self._draft.hear(report)
                    self._unsaved.set()
                case Work():
                    self._draft.record(_step(report))
                case Permission():
                    tasks.start_soon(self._ask, talk, report)
                case Ended():
                    return report
                case _:
                    pass

    def _prompt(self, *, resumed: bool) -> str:
        """It starts with words of ours: CLIs act on a leading `/command` before any model does."""
        task = self.agent.task
        if resumed or task == self._text:
            return f"Your task:\n{self._text}"
        return f"You began this task earlier:\n{task}\n\nNow:\n{self._text}"

    async def _keep_saving(self) -> None:
        while True:
            await self._unsaved.wait()
            self._unsaved = trio.Event()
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
        agent, command = self.agent, request.command
        if self._stop:
            allowed = False
        elif (
            command
            and not request.edits
            and folders.needs_no_card(self._parts.home, agent.folder, command)
        ):
            allowed = True
        else:
            allowed = await self._ask_owner(agent, request)
        self._check_sandbox()
        talk.permit(request.id, allowed=allowed and not self._stop)

    async def _ask_owner(self, agent: Agent, request: Permission) -> bool:
        self._draft.drain()
        self._draft.save()
        self._count_requests(+1, request.command or request.tool)
        try:
            edits = tuple(_with_what_it_replaces(edit, agent) for edit in request.edits)
            state = (
                await Petition(agent, evolve(request, edits=edits)).ask(self._parts.gate)
            ).state
        except Refusal:
            state = State.CANCELLED
        if state is State.EXPIRED:
            self.stop(_EXPIRED, unasked=True)
        self._count_requests(-1)
        return state is State.APPLIED

    def _count_requests(self, change: int, detail: str = "") -> None:
        self._asking += change
        agent = evolve(self.agent, state="waiting" if self._asking else "working")
        if agent != self.agent:
            with self._store.transaction() as tx:
                records.move(tx, agent, detail)

    def _update(self, **changes: Any) -> None:
        with self._store.transaction(durable=False) as tx:
            agents.save(tx, evolve(self.agent, **changes))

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


def _with_what_it_replaces(edit: Edit, agent: Agent) -> Edit:
    """A CLI may describe the overwriting of a file as if it were making a new one."""
    with contextlib.suppress(OSError, ValueError):
        path = Path(agent.folder, edit.path).resolve()
        if not edit.before and path.is_file():
            shown = path.is_relative_to(agent.folder) and path.stat().st_size <= _DIFFED_CHARACTERS
            old = "(all that the file holds now)"
            with contextlib.suppress(ValueError):  # it is not text
                old = decode_text(path.read_bytes()) if shown else old
            return evolve(edit, before=old)
    return edit


def _step(work: Work) -> Step:
    small = [it for it in work.edits if len(it.before) + len(it.after) <= _DIFFED_CHARACTERS]
    return Step(
        id=storable(work.id),
        tool=work.kind,
        kind=work.kind,
        state=work.state,
        label=brief(work.label),
        input=excerpt(redact(work.input)),
        output=excerpt(redact(work.output)),
        diff=excerpt(redact(unified(small))),
    )
