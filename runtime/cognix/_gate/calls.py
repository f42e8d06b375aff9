"""One tool call, from the brain's request to its answer."""

import math
from collections.abc import Sequence
from datetime import timedelta

import trio
from attrs import Factory, define, evolve, field

from cognix._actors import Mailbox
from cognix._hosts.sharing import Sharing
from cognix._hosts.toolbox import Offered, Toolbox
from cognix._mail.gate import Invoke
from cognix._mail.thread import StepChanged, StepHasAction, ThreadMail
from cognix._model.json_values import dumps, storable
from cognix._model.messages import Step
from cognix._serving.mcp import ToolAnswer
from cognix._store import actions
from cognix._store.actions import Action, State
from cognix._store.database import Store, new_id
from cognix._store.settings import SettingsTable
from cognix._timeline import answers, cards
from cognix._timeline.turn import CardTold
from cognix._timeline.view import OpenTurn, open_turn
from cognix.plugin import (
    Call,
    Preview,
    Refused,
    Result,
    Risk,
    Tool,
    ToolError,
    off_the_loop,
    redact,
    visible,
)

from . import policy, targets
from .action import Input
from .action_log import BESIDE_LIFE, ActionLog
from .running import changing_nothing, explain, pause_for, preview_of
from .targets import plain

MAX_CARDS = 10
_HELD_SHARE = 0.75
"""How much of the CLI's patience a held call uses, leaving time for "pending" to arrive."""
_MAY_BE_SECRET = "It holds a value that may be a secret. Confirm only if that belongs there."
_NOT_LIVE = "Refused: this turn is over, or has used up its tool calls. Stop here."


@define
class GatedCall:
    """One tool call of a brain. It shows as a step, and runs, waits for a card or is refused."""

    _store: Store
    _settings: SettingsTable
    _toolbox: Toolbox
    _card_life: timedelta
    _thread: Mailbox[ThreadMail]
    _sharing: Sharing
    _log: ActionLog
    _invoke: Invoke
    _turn: str = field(init=False)
    _hold_until: float = field(init=False)
    _risk: Risk = Risk.NEVER
    _host: str | None = None
    _strangers: Sequence[str] = ()
    """The other hosts whose data this call could carry to its own."""
    _step: Step = Factory(lambda: Step(id=new_id("s"), tool="unknown", label="unknown tool"))

    def __attrs_post_init__(self) -> None:
        principal = self._invoke.principal
        self._turn = principal.turn or ""
        self._hold_until = trio.current_time() + principal.patience * _HELD_SHARE

    async def answer(self) -> ToolAnswer:
        invoke, toolbox = self._invoke, self._toolbox
        if invoke.tool in toolbox.tools:
            label = cards.label(invoke.tool, invoke.arguments)
            shown = cards.excerpt(redact(invoke.arguments))
            self._step = evolve(self._step, tool=invoke.tool, label=label, input=shown)
        if not await self._show(self._step):
            return answers.error(_NOT_LIVE)
        try:
            offered = toolbox.route(invoke.tool, invoke.arguments)
            await self._classify(offered)
            current = self._check(offered.family)
            if self._host and not offered.tool.describes_host:
                await self._note_crossing(self._host, offered.tool)
                current = self._check(offered.family)
            if self._risk is Risk.READ and not self._strangers:
                return await self._read(offered.tool)
            action = await self._change(offered.tool, offered.family, current)
        except Refused as refusal:
            refused = evolve(self._draft(), reason=explain(refusal), link=refusal.screen)
            await self._store.writable()
            action = self._log.open(refused, Input.REFUSE)
            self._thread.post(StepHasAction(self._turn, self._step, action.id))
        except ToolError as error:
            pause_for(self._thread, self._turn, error, self._host)
            await self._show(evolve(self._step, state="failed", summary=_summary(explain(error))))
            return answers.error(str(error))
        if action.expires_at and not action.is_open and invoke.reply.wanted:
            self._thread.post(CardTold(self._turn, action.id))
        return answers.report(action)

    async def _classify(self, offered: Offered) -> None:
        tool, arguments = self._invoke.tool, self._invoke.arguments
        try:
            with changing_nothing():
                self._host = offered.host_of(arguments)
                self._risk = await offered.classify(plain(arguments))
        except Refused as refusal:
            if not (others := self._toolbox.other_hosts(tool, arguments)):
                raise
            hint = f"That went to `{self._host}`. For {', '.join(others)}, give `host`."
            raise Refused(f"{refusal} {hint}", refusal.screen) from None

    def _check(self, family: str) -> OpenTurn:
        """Called with no checkpoint between it and what it allows."""
        current = open_turn(self._store)
        ours = current and current.turn.id == self._turn == self._invoke.principal.turn
        if not (current and ours and current.turn.is_live):
            raise ToolError(_NOT_LIVE)
        settings = self._settings.current
        if objection := policy.objection(
            self._risk, family, self._host, self._invoke.arguments, settings
        ):
            raise Refused(objection)
        return current

    async def _note_crossing(self, host: str, tool: Tool) -> None:
        """A change could carry data to its host. So could a read, if it sends text elsewhere."""
        await self._store.writable()
        self._sharing.note_call(host)
        is_read = self._risk is Risk.READ
        if is_read and not self._sharing.is_remote(host):
            return
        strangers = self._sharing.strangers(host)
        if strangers and (not is_read or await self._sends_text(tool)):
            self._strangers = strangers

    async def _sends_text(self, tool: Tool) -> bool:
        arguments = plain(self._invoke.arguments)
        if not tool.sends_text:
            return bool(arguments.keys() - {"host"})
        with changing_nothing():
            return await tool.sends_text(arguments)

    async def _read(self, tool: Tool) -> ToolAnswer:
        with changing_nothing():
            result = await tool.run(Call(self._invoke.arguments, turn=self._turn))
        with changing_nothing(math.inf):
            content = await off_the_loop(
                len(dumps(result.content)), answers.bounded, result.content
            )
            answer, output = answers.data(content), cards.excerpt(content)
        done = evolve(self._step, state="done", summary=_summary(result.summary), output=output)
        await self._show(done, result)
        return answer

    async def _change(self, tool: Tool, family: str, current: OpenTurn) -> Action:
        action = self._twin(current)
        if not action:
            with changing_nothing():
                preview = await preview_of(tool, self._risk, self._invoke.arguments)
            with changing_nothing(math.inf):
                size = len(dumps([preview.before, preview.after, preview.subject]))
                draft = await off_the_loop(size, self._drawn, self._draft(), tool, preview)
            await self._store.writable()
            current = self._check(family)
            if policy.overwrites_a_secret(self._invoke.arguments, preview):
                raise Refused("The call would write a placeholder over a secret.")
            action = self._twin(current) or self._open(draft, preview, current)
        pauses = action.is_open and bool(action.expires_at) and not action.beside
        if not action.expires_at:
            action = await self._log.wait_until_settled(action.id)
        self._thread.post(StepHasAction(self._turn, self._step, action.id, pauses))
        if pauses:
            with trio.move_on_at(self._hold_until):
                await self._log.wait_until_settled(action.id)
        return actions.get(self._store, action.id) or action

    def _open(self, draft: Action, preview: Preview, current: OpenTurn) -> Action:
        earlier = self._earlier(current)
        same = policy.same_calls(draft.tool, draft.arguments, earlier)
        if not policy.needs_card(
            draft, same, self._settings.current, crosses=bool(self._strangers)
        ):
            return self._log.open(draft, Input.APPLY, preview)
        if sum(action.state is State.PENDING for action in earlier) >= MAX_CARDS:
            raise ToolError(f"{MAX_CARDS} cards are waiting already. Let the owner decide first.")
        life = BESIDE_LIFE if current.automation else self._card_life
        card = evolve(draft, expires_at=draft.created_at + life, beside=current.automation)
        return self._log.open(card, Input.ASK)

    def _earlier(self, current: OpenTurn) -> list[Action]:
        """This turn's actions, and those from before it that a call must not repeat."""
        store = self._store
        found = actions.of_turn(store, self._turn)
        if current.automation:
            pending = actions.in_state(store, State.PENDING)
            found += [a for a in pending if a.beside and not a.agent and a.turn != self._turn]
        for turn in current.repeats:
            found += [a for a in actions.of_turn(store, turn) if a.may_have_happened]
        return found

    def _twin(self, current: OpenTurn) -> Action | None:
        same = policy.same_calls(self._invoke.tool, self._invoke.arguments, self._earlier(current))
        return policy.twin(same, self._turn, current.turn.cards | current.turn.untold)

    def _draft(self) -> Action:
        return Action(
            id=new_id("a"),
            state=State.PENDING,
            risk=self._risk,
            tool=self._invoke.tool,
            arguments=redact(self._invoke.arguments),
            title=self._sharing.titled(self._host, self._step.label),
            host=self._host,
            turn=self._turn,
            principal=self._invoke.principal.name,
            created_at=self._store.now(),
        )

    def _drawn(self, draft: Action, tool: Tool, preview: Preview) -> Action:
        """The exact call, with all that its card says."""
        arguments, notes = self._invoke.arguments, [redact(preview.note)]
        if draft.arguments != arguments:
            notes.append(_MAY_BE_SECRET)
        if self._strangers:
            notes.append(f"It could carry data from {', '.join(self._strangers)} to {self._host}.")
        has_way_back = (
            tool.undo and preview.reversible and not policy.may_hold_a_secret(preview.before)
        )
        return evolve(
            targets.drawn(draft, preview, self._sharing.titled(self._host, preview.title)),
            arguments=arguments,
            reversible=bool(has_way_back),
            note=storable(" ".join(filter(None, notes))),
        )

    async def _show(self, step: Step, result: Result | None = None) -> bool:
        return await StepChanged(self._turn, step, result).ask(self._thread)


def _summary(text: str) -> str:
    return visible(" ".join(storable(redact(text)).split())[:200])
