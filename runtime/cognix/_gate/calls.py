"""One tool call, from the brain's request to its answer."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

import trio
from attrs import Factory, define, evolve, field

from cognix._actors import Mailbox
from cognix._files import pictures
from cognix._files.shelf import Shelf
from cognix._hosts.sharing import Sharing
from cognix._hosts.toolbox import Toolbox
from cognix._mail.gate import Invoke
from cognix._mail.thread import StepChanged, StepHasAction, ThreadMail
from cognix._model.errors import RequestError
from cognix._model.json_values import dumps, storable
from cognix._model.messages import Step
from cognix._serving.mcp import ToolAnswer
from cognix._store import actions, plans
from cognix._store.actions import Action, State
from cognix._store.database import Store, new_id
from cognix._store.settings import SettingsTable
from cognix._timeline import answers, cards
from cognix._timeline.turn import CardTold
from cognix._timeline.view import OpenTurn
from cognix.plugin import (
    Call,
    Misspelt,
    Refused,
    Result,
    Risk,
    ToolError,
    off_the_loop,
    redact,
    visible,
)

from . import drawing, policy
from .action import Input
from .action_log import BESIDE_LIFE, ActionLog, rows_of
from .admission import NOT_LIVE, Admission, Admitted
from .gateway import MAX_DELETIONS, ScriptGateway
from .reach import (
    TOOL_SECONDS,
    changing_nothing,
    explain,
    look_at_each,
)

MAX_CARDS = 10
MAX_FILES = 20
_HELD_SHARE = 0.75
"""How much of the CLI's patience a held call uses, leaving time for "pending" to arrive."""
SCRIPT_SECONDS = 120.0


@define
class GatedCall:
    """One tool call of a brain. It shows as a step, and runs, waits for a card or is refused."""

    _store: Store
    _settings: SettingsTable
    _toolbox: Toolbox
    _card_life: timedelta
    _thread: Mailbox[ThreadMail]
    _sharing: Sharing
    _shelf: Shelf
    _log: ActionLog
    _invoke: Invoke
    _admission: Admission = field(init=False)
    _hold_until: float = field(init=False)
    _step: Step = Factory(lambda: Step(id=new_id("s"), tool="unknown", label="unknown tool"))
    _files: int = 0
    scripting: trio.CancelScope = Factory(trio.CancelScope)
    """Around a script and the drawing of its plan. Stop cancels it."""

    def __attrs_post_init__(self) -> None:
        invoke, principal = self._invoke, self._invoke.principal
        if offered := self._toolbox.tools.get(invoke.tool):
            shown = redact(invoke.arguments)
            if offered.tool.plans and len(shown) == 1:  # a script reads best as it was written
                [shown] = shown.values()
            label = cards.label(invoke.tool, invoke.arguments)
            self._step = evolve(
                self._step, tool=invoke.tool, label=label, input=cards.excerpt(shown)
            )
        needs = self._store, self._settings, self._toolbox, self._thread, self._sharing
        self._admission = Admission(*needs, principal, self._step.label)
        self._hold_until = trio.current_time() + principal.patience * _HELD_SHARE

    @property
    def turn(self) -> str:
        return self._admission.turn

    async def answer(self) -> ToolAnswer:
        invoke, value = self._invoke, None
        if not await self._show(self._step):
            return answers.error(NOT_LIVE)
        try:
            call = await self._admission.admit(invoke.tool, invoke.arguments)
            if call.offered.tool.plans:
                result, changes = await self._script(call)
                if not changes:
                    return await self._tell(result)
                value = answers.bounded(result.content)
                action = await (self._plan(changes) if changes[1:] else self._change(changes[0]))
            elif call.risk is Risk.READ and not call.strangers:
                with changing_nothing():
                    result = await call.offered.tool.run(Call(invoke.arguments, turn=self.turn))
                return await self._tell(await self._keep(result))
            else:
                action = await self._change(call)
        except Refused as refusal:
            draft = self._admission.draft(
                invoke.tool, invoke.arguments, self._admission.risk, self._admission.host
            )
            refused = evolve(draft, reason=explain(refusal), link=refusal.screen)
            await self._store.writable()
            action = self._log.open(refused, Input.REFUSE)
            self._thread.post(StepHasAction(self.turn, self._step, action.id))
            return answers.report(action, may_retry=isinstance(refusal, Misspelt))
        except ToolError as error:
            self._admission.pause_for(error, self._admission.host)
            await self._show(evolve(self._step, state="failed", summary=_summary(explain(error))))
            return answers.error(str(error))
        if action.expires_at and not action.is_open and invoke.reply.wanted:
            self._thread.post(CardTold(self.turn, action.id))
        return answers.report(action, value)

    async def _tell(self, result: Result) -> ToolAnswer:
        with changing_nothing(math.inf):
            content = await off_the_loop(
                len(dumps(result.content)), answers.bounded, result.content
            )
            output = "\n\n".join(filter(None, [self._step.output, cards.excerpt(content)]))
        shown = await pictures.for_model(
            self._store, result.pictures, sees_images=self._invoke.principal.sees_images
        )
        summary = _summary(shown.complaint or result.summary) or self._step.summary
        await self._show(evolve(self._step, state="done", summary=summary, output=output), result)
        return answers.data(content, shown.images, shown.unseen)

    async def _keep(self, result: Result) -> Result:
        """Store a result's files and put them on the reply. Its content then names them."""
        if not result.files:
            return result
        self._files += len(result.files)
        if self._files > MAX_FILES:
            raise ToolError(f"One call may give the owner {MAX_FILES} files.")
        try:
            kept = [await self._shelf.add(it, self._invoke.tool) for it in result.files]
        except RequestError as error:
            raise ToolError(str(error)) from None
        await StepChanged(self.turn, self._step, files=kept).ask(self._thread)
        content = {"files_given_to_the_owner": [answers.of_file(it) for it in kept]}
        shown = [*result.pictures, *(it for it in kept if it.kind == "image")]
        return evolve(result, content=content | {"value": result.content}, files=(), pictures=shown)

    async def _script(self, call: Admitted) -> tuple[Result, Sequence[Admitted]]:
        """Run a tool that makes calls of its own. Gives its result, and the changes it wants."""
        tool = call.offered.tool
        seconds = min(SCRIPT_SECONDS, max(self._hold_until - trio.current_time(), TOOL_SECONDS))
        gateway = ScriptGateway(self._admission, tool.plans, self._keep)
        try:
            with changing_nothing(math.inf), self._stoppable(), trio.move_on_after(seconds):
                result = await tool.run(Call(call.arguments, turn=self.turn, gateway=gateway))
                return await self._keep(result), gateway.changes
            raise ToolError(f"The script ran past its limit of {seconds:.0f} seconds. Do less.")
        except ToolError as error:
            lost = " None of its changes was made or planned." * bool(gateway.changes)
            raise ToolError(f"{error}{lost}") from None
        finally:
            summary = f"{gateway.reads:,} read{'s' * (gateway.reads != 1)}"
            self._step = evolve(self._step, summary=summary, output="\n".join(gateway.lines))
            if gateway.refusal:  # even if the script caught it
                raise gateway.refusal

    @contextlib.contextmanager
    def _stoppable(self) -> Iterator[None]:
        self.scripting = trio.CancelScope()
        self._admission.check()
        with self.scripting:
            yield
            return
        raise ToolError(NOT_LIVE)

    async def _change(self, call: Admitted) -> Action:
        def same(earlier: Sequence[Action]) -> list[Action]:
            return policy.same_calls(call.offered.tool.name, call.arguments, earlier)

        if not (action := self._twin(same)):
            drawn = await self._admission.draw(call)
            await self._store.writable()
            current = self._admission.check(call)
            earlier, settings = self._earlier(), self._settings.current
            suspect = bool(drawn.strangers) or current.from_outside or policy.said_no(earlier)
            asks = policy.needs_card(drawn.step, same(earlier), settings, suspect=suspect)
            action = self._twin(same) or (
                self._ask(drawn.step, current)
                if asks
                else self._log.open(drawn.step, Input.APPLY, drawn.preview)
            )
        return await self._hold(action)

    async def _plan(self, calls: Sequence[Admitted]) -> Action:
        with self._stoppable():
            found, fault = await look_at_each(dict(enumerate(calls)), self._admission.draw)
        if fault:
            at, error = fault
            self._admission.pause_for(error, calls[at].host)
            why = f"Step {at + 1} of the plan ({cards.in_words(calls[at].arguments)}): {error}"
            raise Refused(why, error.screen) if isinstance(error, Refused) else ToolError(why)
        drawn = list(found.values())
        if (deletions := sum(it.preview.deletes for it in drawn)) > MAX_DELETIONS:
            self._admission.risk = Risk.NEVER
            raise Refused(
                f"The plan has {deletions:,} deletions. More than {MAX_DELETIONS} is a bulk "
                "delete, which only the owner can do, in the app."
            )
        draft = self._admission.draft(
            self._invoke.tool, self._invoke.arguments, Risk.CONSEQUENTIAL, None
        )
        card = await off_the_loop(len(drawn) * 1000, drawing.of_plan, draft, drawn)
        rows = await off_the_loop(len(drawn) * 1000, rows_of, [it.step for it in drawn])
        await self._store.writable()
        current = self._admission.check(*calls)
        twin = self._twin(
            lambda earlier: [a for a in earlier if a.plan and a.target == card.target]
        )
        return await self._hold(twin or self._ask(card, current, rows))

    def _ask(self, draft: Action, current: OpenTurn, steps: Sequence[plans.Row] = ()) -> Action:
        if sum(action.state is State.PENDING for action in self._earlier()) >= MAX_CARDS:
            raise ToolError(f"{MAX_CARDS} cards are waiting already. Let the owner decide first.")
        life = BESIDE_LIFE if current.automation else self._card_life
        card = evolve(draft, expires_at=draft.created_at + life, beside=current.automation)
        return self._log.open(card, Input.ASK, steps=steps)

    async def _hold(self, action: Action) -> Action:
        """Keep the brain's call open until the action has settled, or its CLI would give up."""
        pauses = action.is_open and bool(action.expires_at) and not action.beside
        if not action.expires_at:
            action = await self._log.wait_until_settled(action.id)
        self._thread.post(StepHasAction(self.turn, self._step, action.id, pauses))
        if pauses:
            with trio.move_on_at(self._hold_until):
                await self._log.wait_until_settled(action.id)
        return actions.get(self._store, action.id) or action

    def _earlier(self) -> list[Action]:
        """This turn's actions, and those from before it that a call must not repeat."""
        store, current = self._store, self._admission.check()
        found = actions.of_turn(store, self.turn)
        if current.automation:
            pending = actions.in_state(store, State.PENDING)
            found += [a for a in pending if a.beside and not a.agent and a.turn != self.turn]
        for turn in current.repeats:
            found += [a for a in actions.of_turn(store, turn) if a.may_have_happened]
        return found

    def _twin(self, same: Callable[[Sequence[Action]], list[Action]]) -> Action | None:
        turn = self._admission.check().turn
        return policy.twin(same(self._earlier()), self.turn, turn.cards | turn.untold)

    async def _show(self, step: Step, result: Result | None = None) -> bool:
        return await StepChanged(self.turn, step, result).ask(self._thread)


def _summary(text: str) -> str:
    return visible(" ".join(storable(redact(text)).split())[:200])
