"""One tool call, from the brain's request to its answer."""

import math
from datetime import timedelta

import trio
from attrs import evolve

from cognix._convert import dumps, storable
from cognix._parts import Parts
from cognix._store import actions
from cognix._store.actions import Action, State
from cognix._store.database import new_id
from cognix._store.messages import Step
from cognix._thread.mail import StepChanged
from cognix._thread.turn import CardRaised, CardTold
from cognix._thread.view import OpenTurn, open_turn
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

from . import answers, cards, policy, targets
from .action import Input
from .answers import ToolAnswer
from .ledger import BESIDE_LIFE, Ledger
from .mail import Invoke
from .running import changing_nothing, explain, pause_for
from .targets import digest, plain

MAX_CARDS = 10
MAX_REPEATS = 3
"""Of one class 1 call in a turn, before it needs a card: a model can get stuck in a loop."""
_HELD_SHARE = 0.75
"""How much of the CLI's patience a held call uses, leaving time for "pending" to arrive."""
_MAY_BE_SECRET = "It holds a value that may be a secret. Confirm only if that belongs there."
_NOT_LIVE = "Refused: this turn is over, or has used up its tool calls. Stop here."


class GatedCall:
    def __init__(self, parts: Parts, ledger: Ledger, invoke: Invoke) -> None:
        self._parts = parts
        self._ledger = ledger
        self._invoke = invoke
        self._turn = invoke.principal.turn or ""
        self._risk = Risk.NEVER
        self._hold_until = trio.current_time() + invoke.principal.patience * _HELD_SHARE
        self._step = Step(id=new_id("s"), tool="unknown", label="unknown tool")

    async def answer(self) -> ToolAnswer:
        invoke, toolbox = self._invoke, self._parts.toolbox
        if invoke.tool in toolbox.tools:
            label = cards.label(invoke.tool, invoke.arguments)
            shown = cards.excerpt(redact(invoke.arguments))
            self._step = evolve(self._step, tool=invoke.tool, label=label, input=shown)
        if not await self._show(self._step):
            return answers.error(_NOT_LIVE)
        try:
            offered = toolbox.find(invoke.tool)
            with changing_nothing():
                self._risk = await offered.classify(plain(invoke.arguments))
            current = self._check(offered.family)
            if self._risk is Risk.READ:
                return await self._read(offered.tool)
            action = await self._change(offered.tool, offered.family, current)
        except Refused as refusal:
            refused = evolve(self._draft(), reason=explain(refusal), link=refusal.screen)
            await self._parts.store.writable()
            action = self._ledger.open(refused, Input.REFUSE)
        except ToolError as error:
            pause_for(self._parts, self._turn, error)
            await self._show(evolve(self._step, state="failed", summary=_summary(explain(error))))
            return answers.error(str(error))
        await self._show(cards.step_of(self._step, action))
        if not action.is_open and invoke.reply.wanted:
            await self._parts.thread.send(CardTold(self._turn, action.id))
        return answers.report(action)

    def _check(self, family: str) -> OpenTurn:
        """Called with no checkpoint between it and what it allows."""
        current = open_turn(self._parts.store)
        ours = current and current.turn.id == self._turn == self._invoke.principal.turn
        if not (current and ours and current.turn.is_live):
            raise ToolError(_NOT_LIVE)
        settings = self._parts.settings.current
        if objection := policy.objection(self._risk, family, self._invoke.arguments, settings):
            raise Refused(objection)
        return current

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
        assert tool.preview
        action = self._twin(current)
        if not action:
            with changing_nothing():
                preview = await tool.preview(plain(self._invoke.arguments))
            with changing_nothing(math.inf):
                size = len(dumps([preview.before, preview.after, preview.subject]))
                draft = await off_the_loop(size, _drawn, self._draft(), tool, preview, self._invoke)
            await self._parts.store.writable()
            current = self._check(family)
            if policy.overwrites_a_secret(self._invoke.arguments, preview):
                raise Refused("The call would write a placeholder over a secret.")
            action = self._twin(current) or self._open(draft, preview, current)
        if not action.expires_at:
            return await self._ledger.wait_until_settled(action.id)
        if action.is_open and not action.beside:
            await self._show(cards.step_of(self._step, action))
            with trio.move_on_at(self._hold_until):
                await self._ledger.wait_until_settled(action.id)
        return actions.get(self._parts.store, action.id) or action

    def _open(self, draft: Action, preview: Preview, current: OpenTurn) -> Action:
        earlier = self._earlier(current)
        same = [a.state for a in earlier if self._is_same(a)]
        in_doubt = State.UNKNOWN in same or same.count(State.APPLIED) >= MAX_REPEATS
        if not (in_doubt or policy.needs_card(draft, self._parts.settings.current)):
            return self._ledger.open(draft, Input.APPLY, preview)
        if sum(a.state is State.PENDING for a in earlier) >= MAX_CARDS:
            raise ToolError(f"{MAX_CARDS} cards are waiting already. Let the owner decide first.")
        beside = current.automation
        life = BESIDE_LIFE if beside else timedelta(seconds=self._parts.config.card_seconds)
        card = evolve(draft, expires_at=draft.created_at + life, beside=beside)
        action = self._ledger.open(card, Input.ASK)
        if not beside:
            self._parts.thread.overtake(CardRaised(self._turn, action.id))
        return action

    def _earlier(self, current: OpenTurn) -> list[Action]:
        """This turn's actions, and those from before it that a call must not repeat."""
        store = self._parts.store
        found = actions.of_turn(store, self._turn)
        if current.automation:
            pending = actions.in_state(store, State.PENDING)
            found += [a for a in pending if a.beside and not a.agent and a.turn != self._turn]
        for turn in current.repeats:
            found += [a for a in actions.of_turn(store, turn) if a.may_have_happened]
        return found

    def _twin(self, current: OpenTurn) -> Action | None:
        """The same call from earlier, if this one is only a repeat of it."""
        unheard = current.turn.cards | current.turn.untold
        for action in self._earlier(current):
            done_before = action.turn != self._turn and action.state is State.APPLIED
            if self._is_same(action) and (
                action.is_open
                or action.state is State.DENIED
                or action.id in unheard
                or done_before
            ):
                return action
        return None

    def _is_same(self, action: Action) -> bool:
        invoke = self._invoke
        return action.tool == invoke.tool and digest(action.arguments) == digest(invoke.arguments)

    def _draft(self) -> Action:
        return Action(
            id=new_id("a"),
            state=State.PENDING,
            risk=self._risk,
            tool=self._invoke.tool,
            arguments=redact(self._invoke.arguments),
            title=self._step.label,
            turn=self._turn,
            principal=self._invoke.principal.name,
            created_at=self._parts.store.now(),
        )

    async def _show(self, step: Step, result: Result | None = None) -> bool:
        return await StepChanged(self._turn, step, result).ask(self._parts.thread)


def _drawn(draft: Action, tool: Tool, preview: Preview, invoke: Invoke) -> Action:
    """The exact call, with all that its card says."""
    has_way_back = tool.undo and preview.reversible and not policy.may_hold_a_secret(preview.before)
    notes = [redact(preview.note), _MAY_BE_SECRET * (draft.arguments != invoke.arguments)]
    return evolve(
        targets.drawn(draft, preview),
        arguments=invoke.arguments,
        title=storable(redact(preview.title)),
        reversible=bool(has_way_back),
        note=storable(" ".join(filter(None, notes))),
    )


def _summary(text: str) -> str:
    return visible(" ".join(storable(redact(text)).split())[:200])
