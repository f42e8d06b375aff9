"""An agent's edits as a plan, with a step for each file. No I/O."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from attrs import evolve

from cognix._mail.gate import FILE_TOOL, FileChange, ShowEdits, excess
from cognix._model.json_values import storable
from cognix._store.actions import Action, Plan, State
from cognix._store.database import new_id
from cognix._timeline.cards import within
from cognix.plugin import Risk

from .action import Input
from .action_log import BESIDE_LIFE
from .targets import digest

_NAMED = 10
_VERBS = {"added": "Add", "edited": "Edit", "deleted": "Delete"}


def plan_for(edits: ShowEdits, now: datetime) -> tuple[Action, list[Action], Input]:
    """The plan, its steps, and the input that opens it."""
    agent, changes = edits.agent, edits.changes
    draft = Action(
        id=edits.id,
        state=State.PENDING,
        risk=Risk.CONSEQUENTIAL,
        tool=FILE_TOOL,
        arguments={"agent": agent.id},
        title="",
        turn="",
        principal=f"agent:{agent.id}",
        created_at=now,
        reversible=True,
        beside=True,
        agent=agent.id,
    )
    steps = [_step(draft, it, agent.folder, on_copy=edits.on_copy) for it in changes]
    kinds = Counter(_kind(it) for it in changes if not (edits.on_copy and it.obstacle))
    counts = tuple(f"{_files(number)} {kind}" for kind, number in kinds.most_common())
    card = evolve(draft, plan=Plan(counts=counts), note=edits.note or None)
    if not edits.on_copy:
        title = f"Agent {agent.name} changed {count(changes)} in {agent.folder}"
        return evolve(card, title=storable(title)), steps, Input.RECORD
    title = f"Apply the edits of the agent {agent.name} to {agent.folder}"
    kept = _kept(changes, agent.folder)
    card = evolve(card, title=storable(title), note=f"{kept} {edits.note}".strip() or None)
    if reason := excess(changes) or ("" if kinds else kept):
        reason = storable(f"{reason} The agent's copy stays at {agent.copy} until you drop it.")
        return evolve(card, reason=reason), [], Input.REFUSE
    return evolve(card, expires_at=now + BESIDE_LIFE), steps, Input.ASK


def count(changes: Sequence[FileChange]) -> str:
    return _files(len({it.path for it in changes}))


def _files(number: int) -> str:
    return f"{number:,} file{'s' * (number != 1)}"


def _kind(change: FileChange) -> str:
    return "edited" if change.old and change.new else "added" if change.new else "deleted"


def _kept(changes: Sequence[FileChange], folder: str) -> str:
    names = [within(folder, it.path) for it in changes if it.obstacle]
    more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
    words = f"Kept as you have it, without the agent's edit: {', '.join(names[:_NAMED])}{more}."
    return storable(words) if names else ""


def _step(draft: Action, change: FileChange, folder: str, *, on_copy: bool) -> Action:
    path = storable(change.path)
    call = {"path": path, "old": change.old, "new": change.new, "folders": change.folders}
    step = evolve(
        draft,
        id=new_id("a"),
        arguments=call,
        title=f"{_VERBS[_kind(change)]} {within(folder, path)}",
        target=digest([None, change.old]),
        diff=change.diff,
        reason=change.obstacle,
    )
    if on_copy:
        return evolve(step, state=State.SKIPPED) if change.obstacle else step
    return evolve(step, state=State.APPLIED, undo=None if change.obstacle else call)
