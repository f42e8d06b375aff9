"""The life of an action: `step(state, input) -> (state, effects)`, with no I/O and no clock.

A call that changes something opens an action. `policy` says whether it is refused, applied at
once, or a card that is `pending` until the owner confirms or denies it, its turn stops, or it
expires. A confirmed card is `running`: its class, the switches and its target are checked again,
and it ends stale, refused, failed, unknown or `applied`. Undo takes an applied action through
`undoing`, with a card of its own if it must ask. A plan is one such action. However it ended, it
counts as applied while a step of it can be undone.

`EXECUTE` is reached from two places only, and neither can be reached twice, so nothing runs twice.
`specs/action.md` has the table.
"""

from enum import Enum, auto
from typing import Any, TypeAlias

from cognix._store.actions import State


class Input(Enum):
    ASK = auto()
    APPLY = auto()
    REFUSE = auto()
    RECORD = auto()
    """An agent has made these edits, each of which the owner allowed."""
    CONFIRM = auto()
    DENY = auto()
    CANCEL = auto()
    EXPIRE = auto()
    GO_STALE = auto()
    SUCCEED = auto()
    FAIL = auto()
    LOSE_TRACK = auto()
    """A crash or a timeout, after the intent was saved."""
    HALT = auto()
    """The owner stopped a plan between two of its steps."""
    UNDO = auto()
    REPORT_SUCCESS = auto()
    """An agent says how the thing that it was allowed to do ended."""
    REPORT_FAILURE = auto()


class Effect(Enum):
    EXECUTE = auto()
    REVERT = auto()
    RECEIPT = auto()


Outcome: TypeAlias = tuple[Input, dict[str, Any]]
"""How a call ended, with the fields of its action that this sets."""
Transition: TypeAlias = tuple[State, tuple[Effect, ...]]

_TABLE: dict[tuple[State | None, Input], Transition] = {
    (None, Input.ASK): (State.PENDING, ()),
    (None, Input.APPLY): (State.RUNNING, (Effect.EXECUTE,)),
    (None, Input.REFUSE): (State.REFUSED, (Effect.RECEIPT,)),
    (None, Input.RECORD): (State.APPLIED, (Effect.RECEIPT,)),
    (State.PENDING, Input.CONFIRM): (State.RUNNING, (Effect.EXECUTE,)),
    (State.PENDING, Input.DENY): (State.DENIED, (Effect.RECEIPT,)),
    (State.PENDING, Input.CANCEL): (State.CANCELLED, (Effect.RECEIPT,)),
    (State.PENDING, Input.EXPIRE): (State.EXPIRED, (Effect.RECEIPT,)),
    (State.RUNNING, Input.REFUSE): (State.REFUSED, (Effect.RECEIPT,)),
    (State.RUNNING, Input.GO_STALE): (State.STALE, (Effect.RECEIPT,)),
    (State.RUNNING, Input.SUCCEED): (State.APPLIED, (Effect.RECEIPT,)),
    (State.RUNNING, Input.FAIL): (State.FAILED, (Effect.RECEIPT,)),
    (State.RUNNING, Input.LOSE_TRACK): (State.UNKNOWN, (Effect.RECEIPT,)),
    (State.RUNNING, Input.HALT): (State.CANCELLED, (Effect.RECEIPT,)),
    (State.APPLIED, Input.UNDO): (State.UNDOING, (Effect.REVERT,)),
    (State.APPLIED, Input.REPORT_SUCCESS): (State.APPLIED, ()),
    (State.APPLIED, Input.REPORT_FAILURE): (State.FAILED, (Effect.RECEIPT,)),
    (State.UNDOING, Input.ASK): (State.APPLIED, ()),
    (State.UNDOING, Input.SUCCEED): (State.UNDONE, (Effect.RECEIPT,)),
    (State.UNDOING, Input.FAIL): (State.APPLIED, ()),
    (State.UNDOING, Input.LOSE_TRACK): (State.UNKNOWN, (Effect.RECEIPT,)),
}


def step(state: State | None, happened: Input) -> Transition | None:
    """What follows, or None if the state does not allow it. A new action has no state yet."""
    return _TABLE.get((state, happened))
