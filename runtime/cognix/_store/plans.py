"""The steps of plans. Each is kept as an action of its own, beside what its card shows of it."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from attrs import evolve

from cognix._model.cards import PlanStep
from cognix._model.convert import records
from cognix._model.json_values import Json, dumps
from cognix.plugin import off_the_loop

from .actions import Action, Plan, State
from .database import Store, Transaction

_IN_STATE = (
    "SELECT position, record FROM copilot_steps WHERE plan = ? AND state = ? ORDER BY position"
)


class Row(NamedTuple):
    """A new step as it is stored, which a long plan works out before its transaction."""

    state: State
    shown: str
    record: str

    @classmethod
    def of(cls, step: Action, shown: PlanStep) -> Self:
        return cls(step.state, _json(shown), _json(step))


def add(tx: Transaction, plan: str, steps: Sequence[Row]) -> None:
    for position, row in enumerate(steps):
        tx.execute("INSERT INTO copilot_steps VALUES (?, ?, ?, ?, ?)", plan, position, *row)


def save(tx: Transaction, plan: str, position: int, step: Action, shown: PlanStep) -> None:
    """A step that has begun no longer needs the copy of its target."""
    kept = evolve(step, before=None, subject=None, result=_identity(step.result))
    tx.execute(
        """UPDATE copilot_steps SET state = ?, shown = ?, record = ?
           WHERE plan = ? AND position = ?""",
        step.state,
        _json(shown),
        _json(kept),
        plan,
        position,
    )


def skip(tx: Transaction, plan: str, positions: Iterable[int]) -> None:
    tx.execute(
        """UPDATE copilot_steps SET state = ?, record = NULL
           WHERE plan = ? AND position IN (SELECT value FROM json_each(?))""",
        State.SKIPPED,
        plan,
        dumps(list(positions)),
    )


def close(tx: Transaction, plan: str) -> None:
    """The plan has ended: no step will begin, and nobody knows how one that had begun went."""
    tx.execute(
        """UPDATE copilot_steps SET state = iif(state = ?, ?, ?), record = NULL
           WHERE plan = ? AND state IN (?, ?, ?)""",
        *(State.PENDING, State.CANCELLED, State.UNKNOWN),
        plan,
        *(State.PENDING, State.RUNNING, State.UNDOING),
    )


def in_state(store: Store, plan: str, state: State) -> dict[int, Action]:
    """By position, in order."""
    return _as_actions(store.query(_IN_STATE, plan, state))


async def in_state_apart(store: Store, plan: str, state: State) -> dict[int, Action]:
    """As `in_state`, for a caller that can wait: a long plan is decoded off the event loop."""
    rows = store.query(_IN_STATE, plan, state)
    return await off_the_loop(sum(len(record) for _, record in rows), _as_actions, rows)


def _as_actions(rows: Iterable[tuple[int, str]]) -> dict[int, Action]:
    return {position: records.structure(json.loads(it), Action) for position, it in rows}


def shown(source: Store | Transaction, plan: str) -> list[PlanStep]:
    rows = source.query(
        "SELECT shown, state FROM copilot_steps WHERE plan = ? ORDER BY position", plan
    )
    return [records.structure(json.loads(it) | {"state": state}, PlanStep) for it, state in rows]


def tally(source: Store | Transaction, action: Action, plan: Plan) -> Plan:
    """The action's plan, with the counts of its steps as they stand."""
    steps = source.query(
        "SELECT state, json_extract(shown, '$.reversible') FROM copilot_steps WHERE plan = ?",
        action.id,
    )
    states = Counter(state for state, _ in steps)
    with_way_back = Counter(state for state, reversible in steps if reversible)
    return evolve(
        plan,
        total=len(steps),
        chosen=len(steps) - states[State.SKIPPED],
        applied=states[State.APPLIED],
        undone=states[State.UNDONE],
        undoable=with_way_back[State.APPLIED]
        + with_way_back[State.PENDING if action.is_open else State.UNDOING],
    )


def _identity(result: Json) -> Json:
    """The few fields of a step's reply that may name what it made."""
    body = result.get("body") if isinstance(result, dict) else None
    fields = body.items() if isinstance(body, dict) else ()
    return {"body": {name: it for name, it in fields if name in ("id", "uuid", "number", "key")}}


def _json(record: Action | PlanStep) -> str:
    return dumps(records.unstructure(record))
