"""Draws a card from a call and a preview of it. No I/O."""

import re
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
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_NAMED_KINDS, _NAMED_NOTES, _NAMED_STEPS = 3, 4, 5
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
    caution: str,
) -> Action:
    """The exact call, with all that its card says."""
    notes = [redact(preview.note)]
    if draft.arguments != arguments:
        notes.append(_MAY_BE_SECRET)
    notes.append(caution)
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
    return evolve(
        draft,
        risk=Risk.CONSEQUENTIAL,
        title=", ".join(named) + (f" and {others:,} more" if others else ""),
        host=hosts.pop() if len(hosts) == 1 else None,
        target=targets.digest([[step.tool, step.arguments] for step in steps]),
        reversible=all(step.reversible for step in steps),
        note=_notes(steps),
        plan=Plan(counts=tuple(line for kind, _ in kinds for line in _counts(kind, drawn))),
    )


def of_plans_undo(
    draft: Action, job: Action, steps: Sequence[Action], asking: Sequence[Drawn]
) -> Action:
    """The card for undoing these steps of a job. It lists those that ask, and counts the rest."""
    card, lasting = of_plan(draft, asking), sum(it.undo is None for it in steps)
    assert card.plan
    assert job.plan
    counts = list(card.plan.counts)
    if others := len(steps) - len(asking) - lasting:
        counts.append(f"Also takes back {_steps(others, 'more ')}")
    if lasting:
        counts.append(f"Leaves {_steps(lasting)} with no way back")
    part = "part of " if len(steps) < job.plan.applied else ""
    title = f"Undo {part}a job of {_steps(job.plan.applied + job.plan.undone)}"
    return evolve(card, title=title, plan=Plan(counts=tuple(counts)))


def _notes(steps: Sequence[Action]) -> str:
    """Each sentence once, behind the steps that it is about."""
    numbers: dict[str, dict[int, None]] = {}
    for number, step in enumerate(steps, start=1):
        for sentence in filter(None, _SENTENCE_END.split(step.note or "")):
            numbers.setdefault(sentence, {})[number] = None
    groups: dict[tuple[int, ...], list[str]] = {}
    for sentence, about in numbers.items():
        groups.setdefault(tuple(about), []).append(sentence)
    ranked = sorted(groups, key=len, reverse=True)
    said = [_which(it, len(steps)) + " ".join(groups[it]) for it in ranked[:_NAMED_NOTES]]
    if more := {number for it in ranked[_NAMED_NOTES:] for number in it}:
        said.append(f"More notes are on {_steps(len(more))}.")
    return " ".join(said)


def _which(numbers: Sequence[int], total: int) -> str:
    if len(numbers) == total:
        return "Every step: " if total > 1 else ""
    if len(numbers) > _NAMED_STEPS:
        return f"{_steps(len(numbers))}: "
    *first, last = map(str, numbers)
    return f"Steps {', '.join(first)} and {last}: " if first else f"Step {last}: "


def _counts(kind: str, drawn: Sequence[Drawn]) -> list[str]:
    """A line for this kind of change, or one for each of the few things that its steps set."""
    variants = Counter(it.sets for it in drawn if it.kind == kind)
    is_few = len(variants) <= min(_MOST_VARIANTS, variants.total() // 2)
    if is_few and all(0 < len(it) <= _VARIANT_CHARACTERS for it in variants):
        return [f"{count:,} × {kind}: {it}" for it, count in variants.most_common()]
    return [f"{variants.total():,} × {kind}"]


def _steps(count: int, kind: str = "") -> str:
    return f"1 {kind}step" if count == 1 else f"{count:,} {kind}steps"
