"""Draws a card from a call and a preview of it. No I/O."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from attrs import evolve, frozen

from cognix._model.json_values import dumps, storable
from cognix._store.actions import Action, Plan, State
from cognix._store.database import new_id
from cognix.plugin import JsonObject, Preview, Risk, Tool, redact

from . import policy, targets

_MAY_BE_SECRET = "It holds a value that may be a secret. Confirm only if that belongs there."
_NAMED_KINDS, _NAMED_NOTES = 3, 4
_MOST_VARIANTS, _VARIANT_CHARACTERS = 4, 80


@frozen
class Drawn:
    """A call as its card shows it, with what a plan counts it by."""

    step: Action
    preview: Preview
    words: str
    strangers: Sequence[str] = ()

    @property
    def kind(self) -> str:
        return storable(redact(self.words))

    @property
    def sets(self) -> str:
        """What it changes, without a line that stands on both sides only to say where."""
        before, after = self.preview.readable or (None, self.preview.after)
        if isinstance(before, dict) and isinstance(after, dict):
            after = {name: it for name, it in after.items() if (name, it) not in before.items()}
        fields = redact(after).items() if isinstance(after, dict) else ()
        return ", ".join(f"{dumps(name)[1:-1]} → {dumps(value)}" for name, value in fields)


def of_call(
    draft: Action,
    arguments: JsonObject,
    tool: Tool,
    preview: Preview,
    words: str,
    strangers: Sequence[str],
) -> Action:
    """The exact call, with all that its card says."""
    notes = [redact(preview.note)]
    if draft.arguments != arguments:
        notes.append(_MAY_BE_SECRET)
    if strangers:
        notes.append(f"It could carry data from {', '.join(strangers)} to {draft.host}.")
    has_way_back = tool.undo and preview.reversible and not policy.may_hold_a_secret(preview.before)
    return evolve(
        targets.drawn(draft, preview, words),
        arguments=arguments,
        reversible=bool(has_way_back),
        options=dict(preview.options),
        note=storable(" ".join(filter(None, notes))),
    )


def of_undo(undone: Action, preview: Preview, words: str, now: datetime, life: timedelta) -> Action:
    """The card that the Undo of an action raises."""
    card = Action(
        id=new_id("a"),
        state=State.PENDING,
        risk=Risk.CONSEQUENTIAL,
        tool=undone.tool,
        arguments=targets.plain(redact(preview.call or {"undo": undone.id})),
        title="",
        host=undone.host,
        turn="",
        principal=undone.principal,
        created_at=now,
        expires_at=now + life,
        reversible=False,
        note=storable(redact(preview.note)),
        beside=True,
        undoes=undone.id,
    )
    return targets.drawn(card, preview, words)


def of_plan(draft: Action, drawn: Sequence[Drawn]) -> Action:
    """One card for these steps."""
    steps, kinds = [it.step for it in drawn], Counter(it.kind for it in drawn).most_common()
    named = [f"{count:,} × {kind}" for kind, count in kinds[:_NAMED_KINDS]]
    others = sum(count for _, count in kinds[_NAMED_KINDS:])
    hosts = {step.host for step in steps}
    notes = Counter(step.note for step in steps if step.note).most_common()
    said = [f"{_steps(count)}: {note}" for note, count in notes[:_NAMED_NOTES]]
    if more := sum(count for _, count in notes[_NAMED_NOTES:]):
        said.append(f"Notes of their own are on {more:,} more.")
    return evolve(
        draft,
        risk=Risk.CONSEQUENTIAL,
        title=", ".join(named) + (f" and {others:,} more" if others else ""),
        host=hosts.pop() if len(hosts) == 1 else None,
        target=targets.digest([[step.tool, step.arguments] for step in steps]),
        reversible=all(step.reversible for step in steps),
        note=" ".join(said),
        plan=Plan(counts=tuple(line for kind, _ in kinds for line in _counts(kind, drawn))),
    )


def _counts(kind: str, drawn: Sequence[Drawn]) -> list[str]:
    """A line for this kind of change, or one for each of the few things that its steps set."""
    variants = Counter(it.sets for it in drawn if it.kind == kind)
    is_few = len(variants) <= min(_MOST_VARIANTS, variants.total() // 2)
    if is_few and all(0 < len(it) <= _VARIANT_CHARACTERS for it in variants):
        return [f"{count:,} × {kind}: {it}" for it, count in variants.most_common()]
    return [f"{variants.total():,} × {kind}"]


def _steps(count: int) -> str:
    return "1 step" if count == 1 else f"{count:,} steps"
