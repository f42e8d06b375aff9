"""One warm CLI, from its launch to its end."""

import contextlib
import logging
import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import trio
from attrs import evolve

from cognix._actors import Mailbox
from cognix._brains import occupancy
from cognix._brains.choice import BrainChoice, SessionPlan
from cognix._brains.conversation import LOGIN_GRACE, Conversation, open_conversation
from cognix._brains.saved import SavedSession, saved_slot
from cognix._brains.tokens import Tokens
from cognix._files import pictures
from cognix._hosts.toolbox import Toolbox
from cognix._mail.driver import Answer, Errand
from cognix._mail.thread import Heard, Preparing, StepChanged, ThreadMail
from cognix._model.json_values import storable
from cognix._model.messages import Step
from cognix._store import messages, spend
from cognix._store.database import Store, new_id
from cognix.plugin import (
    Allowance,
    BrainError,
    Ended,
    File,
    FileData,
    Identity,
    Launch,
    Occupancy,
    Paragraph,
    Ready,
    Retrying,
    Session,
    Spent,
    Text,
    Thinking,
)
from cognix.plugin._wire import News

from . import prompts

log = logging.getLogger(__name__)

_MOST_PIECES = 100_000


class WarmSession:
    """One process of a brain's CLI. It takes one order at a time, until it is ended or idle."""

    def __init__(
        self,
        plan: SessionPlan,
        *,
        store: Store,
        brains: BrainChoice,
        tokens: Tokens,
        toolbox: Toolbox,
        folder: Path,
        mcp_url: str,
        idle_seconds: float,
        thread: Mailbox[ThreadMail],
    ) -> None:
        self.plan = plan
        self.order: Answer | Errand | None = None
        self._store, self._brains, self._tokens, self._toolbox = store, brains, tokens, toolbox
        self._folder, self._mcp_url, self._idle_seconds = folder, mcp_url, idle_seconds
        self._thread = thread
        self._brain = plan.brain.declared
        # A CLI that waits on a held call says nothing, and must not be taken for hung.
        patience = min(self._brain.patience, plan.brain.silence)
        self._principal = tokens.issue(self._brain.name, patience)
        self._conversation: Conversation | None = None
        self._tasks: trio.Nursery
        self._preparing: trio.CancelScope | None = None
        self._ending: Ended | None = None
        self._occupancy: Occupancy | None = None
        self._characters = 0
        self._life = trio.CancelScope()
        self._grace = LOGIN_GRACE if self._brain.login else 0
        self._over = trio.Event()
        self._starting = f"Starting {self._brain.title}"
        self._activity = self._starting
        saved = brains.saved(self._brain.name)
        resumable = "resume" in self._brain.can and saved.session and saved.digest == plan.digest()
        self._saved = (
            saved
            if resumable
            else SavedSession(plan.digest(), models=saved.models, usage=saved.usage)
        )

    @property
    def is_open(self) -> bool:
        over = self._ending or self._life.cancel_called
        return not over and (not self._conversation or self._conversation.is_alive)

    def take(self, order: Answer | Errand) -> None:
        self.order = order
        self._life.deadline = math.inf
        if self._conversation:
            self._prompt(self._conversation, order)
        else:
            self._announce(self._activity)

    def halt(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        elif self._conversation:
            self._conversation.interrupt()
        else:
            self.end(Ended("interrupted"))

    def end(self, ending: Ended) -> None:
        """Close the session. Its run, if any, gets this ending once the process is gone, or at
        once if the process is given time to save a login. A signed-out one is always waited for,
        or what it writes as it leaves would be taken for the owner's signing in."""
        self._ending = self._ending or ending
        self._tokens.revoke(self._principal.id)
        self._life.cancel()
        if self._preparing:
            self._preparing.cancel()
        if self._grace and self._ending.outcome != "logged_out":
            self._over.set()

    async def live(self, only_one: trio.Lock) -> None:
        """`only_one` is held until the process and its folders are gone."""
        async with trio.open_nursery() as self._tasks:
            self._tasks.start_soon(self._run, only_one)
            await self._over.wait()
            await self._store.writable()
            if self.order and self._ending:
                if self._conversation and isinstance(self.order, Answer):
                    # Whatever went wrong may be in the conversation itself.
                    self._save(evolve(self._saved, session=None, seen=0))
                self.order.reply.give(self._ending)

    async def _run(self, only_one: trio.Lock) -> None:
        try:
            with self._life:
                async with only_one:
                    self._rest()
                    resuming = bool(self._saved.session)
                    if await self._may_run() and not await self._converse(may_retry=resuming):
                        log.info("%s could not resume; starting anew", self._brain.name)
                        self._saved = evolve(self._saved, session=None, seen=0, characters=0)
                        await self._converse(may_retry=False)
        finally:
            self.end(Ended("failed", f"{self._brain.title} was shut down."))
            self._over.set()

    async def _converse(self, *, may_retry: bool) -> bool:
        """Run one process. False means that it never got ready and deserves a second try."""

        def give_up(ending: Ended) -> bool:
            if may_retry and not self._conversation and ending.outcome == "failed":
                return False
            self.end(ending)
            return True

        try:
            with self._folders() as root:
                launch, cwd = await self._launch(root), root / "work"
                async with open_conversation(
                    launch, cwd, silence=self.plan.brain.silence, grace=self._grace
                ) as talk:
                    return give_up(await self._listen(talk))
        except (BrainError, OSError) as error:
            return give_up(self._failure(str(error)))

    async def _may_run(self) -> bool:
        """False, with the session ended, if the lock needs a proof and has none."""

        def progress(doing: str) -> None:
            self._announce(f"Proving its lock, {doing}")

        if not self.plan.brain.allow_unproven and self._brain.probe:
            try:
                await self._brains.catalog.proofs.require(self.plan.brain, progress)
            except (BrainError, OSError) as error:
                self.end(self._failure(str(error)))
                return False
            self._announce(self._starting)
        return True

    def _announce(self, activity: str) -> None:
        self._activity = activity
        if self.order:
            self._thread.post(Preparing(self.order.turn, activity))

    async def _listen(self, talk: Conversation) -> Ended:
        """Pass on what the CLI says, until something ends the session."""
        try:
            while True:
                if ending := await self._on_report(talk, await talk.receive()):
                    return ending
        except BrainError as error:
            return self._failure(str(error))

    async def _on_report(self, talk: Conversation, report: News) -> Ended | None:
        if isinstance(report, Identity | Spent | Allowance | Ended):
            await self._store.writable()
        match report:
            case Ready():
                if not self._conversation:
                    self._conversation = talk
                    if self.order:
                        self._prompt(talk, self.order)
                        self._thread.post(Preparing(self.order.turn, None))
            case Identity(session, model, models):
                self._saved = evolve(
                    self._saved,
                    session=session or self._saved.session,
                    model=model or self._saved.model,
                    models=self._saved.models if models is None else tuple(models),
                )
                if not self.order:
                    self._save(
                        self._saved if self._saved.seen else evolve(self._saved, session=None)
                    )
            case Spent(usd):
                if 0 < usd < math.inf:
                    with self._store.transaction(durable=False) as tx:
                        spend.add(tx, self._brain.name, usd=usd)
            case Allowance():
                spend.save_allowance(self._store, self._brain.name, report)
            case Occupancy():
                self._occupancy = report
            case Text() | Thinking() | Paragraph() | Retrying():
                self._characters += len(report.text) if isinstance(report, Text) else 0
                if isinstance(self.order, Errand):
                    _collect(self.order.said, report)
                elif self.order and self._conversation:
                    await self._thread.send(Heard(self.order.turn, report))
            case Ended(outcome="failed"):
                return self._failure(report.reason)
            case Ended():
                if report.outcome == "logged_out" or not self._conversation:
                    return report
                self._finish(report)
            case _:
                pass
        return None

    def _prompt(self, talk: Conversation, order: Answer | Errand) -> None:
        self._occupancy = None
        if isinstance(order, Answer):
            self._principal.turn, self._principal.sees_images = order.turn, talk.sees_images
            if attached := prompts.pictures(self._store, order, self._saved.seen):
                self._preparing = trio.CancelScope()
                self._tasks.start_soon(self._show, talk, order, attached, self._preparing)
            else:
                self._say(talk, prompts.prompt(self._store, order, self._saved.seen))
        elif order.compact:
            talk.compact()
        else:
            self._say(talk, prompts.summary_request(self._store, self._saved.seen))

    async def _show(
        self, talk: Conversation, order: Answer, attached: Sequence[File], scope: trio.CancelScope
    ) -> None:
        """Prompt with the pictures that the model can take. Each other one gets a failed step."""
        with scope:
            shown = await pictures.for_model(self._store, attached, sees_images=talk.sees_images)
            for file in attached:
                if why := shown.unseen.get(file.id):
                    label = f"{file.name} was not shown to the brain"
                    step = Step(
                        id=new_id("s"), tool="picture", label=label, state="failed", summary=why
                    )
                    await StepChanged(order.turn, step).ask(self._thread)
        await self._store.writable()
        self._preparing = None
        if not scope.cancel_called:
            text = prompts.prompt(self._store, order, self._saved.seen, shown.unseen)
            self._say(talk, text, shown.images)
        elif not self._ending:
            self._finish(Ended("interrupted"))

    def _say(self, talk: Conversation, text: str, images: Sequence[FileData] = ()) -> None:
        self._characters += len(text)
        talk.prompt(text, images)

    def _finish(self, ended: Ended) -> None:
        if not (order := self.order):
            return
        self.order = self._principal.turn = None
        # After a stop or a limit the CLI may not have kept the prompt, so it is told again.
        if ended.outcome == "completed" and isinstance(order, Answer):
            seen = messages.position(self._store, order.reply_id) or 0
            self._saved = evolve(self._saved, seen=seen)
        if isinstance(order, Answer) or self._occupancy:
            self._measure()
        self._save(self._saved if self._saved.seen else evolve(self._saved, session=None))
        order.reply.give(ended)
        self._rest()
        if self._brains.plan(self.plan.brain) != self.plan:
            self.end(ended)

    def _measure(self) -> None:
        characters = self._saved.characters + self._characters + self._principal.characters
        self._characters = self._principal.characters = 0
        sent = occupancy.Sent(
            tools=len(self.plan.tools),
            memory=len(self.plan.instructions),
            messages=characters,
        )
        usage = occupancy.usage(self._occupancy, sent)
        self._saved = evolve(self._saved, characters=characters, usage=usage)

    def _rest(self) -> None:
        if not self.order:
            self._life.deadline = trio.current_time() + self._idle_seconds

    def _failure(self, reason: str) -> Ended:
        log.warning("%s failed: %s", self._brain.name, reason)
        return Ended("failed", storable(f"{self._brain.title} failed. {reason}".strip()))

    def _save(self, saved: SavedSession) -> None:
        with self._store.transaction(durable=False) as tx:
            if saved.usage != self._brains.saved(self._brain.name).usage:
                tx.emit("context.changed", {})
            saved_slot(self._brain.name).write(tx, saved)
            tx.emit("session.changed", {"id": self._brain.name})

    @contextlib.contextmanager
    def _folders(self) -> Iterator[Path]:
        """The folder that holds a `Session`'s own three, less whatever a killed run left."""
        root = self._folder / self._brain.name
        # What is kept only serves a resume. Without one it goes, and old copies of facts with it.
        for name in ("work", "scratch", "keep"):
            if name != "keep" or not self._saved.session:
                shutil.rmtree(root / name, ignore_errors=True)
            (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            yield root
        finally:
            shutil.rmtree(root / "scratch", ignore_errors=True)

    async def _launch(self, root: Path) -> Launch:
        plan = self.plan
        spent = spend.total_usd(spend.today(self._store))
        left = None if plan.cap_usd is None else max(plan.cap_usd - spent, 0)
        session = Session(
            command=self._brain.command,
            env=plan.brain.env,
            cwd=root / "work",
            scratch=root / "scratch",
            keep=root / "keep",
            instructions=plan.instructions,
            mcp_url=self._mcp_url,
            mcp_token=self._principal.token,
            tools=list(self._toolbox.tools),
            model=plan.model,
            resume=self._saved.session,
            budget_usd=left,
        )
        return await plan.brain.run_plugin(Launch, self._brain.launch, session)


def _collect(said: list[str], piece: Text | Thinking | Paragraph | Retrying) -> None:
    if isinstance(piece, Text | Paragraph) and len(said) < _MOST_PIECES:
        said.append(piece.text if isinstance(piece, Text) else "\n\n")
