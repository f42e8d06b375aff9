"""Every call above class 0, and every refusal: the cards, the receipts and the activity log."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from enum import StrEnum

from attrs import field, frozen

from cognix._model.cards import Card
from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix.plugin import Json, JsonObject, Risk, Screen, Thing

from .database import Store, Transaction
from .messages import END


class State(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    UNDOING = "undoing"
    APPLIED = "applied"
    DENIED = "denied"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    STALE = "stale"
    REFUSED = "refused"
    FAILED = "failed"
    UNDONE = "undone"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"
    """Only for a step of a plan: the owner left it out."""


@frozen(kw_only=True)
class Plan:
    """What the action of a plan knows of its steps, which have a table of their own."""

    counts: tuple[str, ...]
    """A line for each kind of change."""
    total: int = 0
    chosen: int = 0
    """How many of them the owner did not leave out."""
    applied: int = 0
    """How many have run and not been undone."""
    undone: int = 0
    undoable: int = 0
    """How many have a way back: before it runs, as their cards promise."""
    rests_at: State = State.APPLIED
    """The state to which an Undo returns it, if that must ask or takes nothing back."""
    undo_only: tuple[int, ...] = ()
    """The steps that its latest Undo is for, if not for all."""


@frozen(kw_only=True)
class Action:
    id: str
    state: State
    risk: Risk
    tool: str
    arguments: JsonObject
    title: str
    turn: str
    principal: str
    created_at: datetime
    host: str | None = None
    """The name of the host that it is on. None if it changes only Cognix itself."""
    thing: Thing | None = None
    before: Json = None
    after: Json = None
    target: str = ""
    """A digest of the preview as it was read, since the stored `before` is redacted."""
    subject: Json = None
    subject_digest: str | None = None
    reversible: bool | None = None
    """Whether its card promised an Undo. None if the card did not say."""
    note: str | None = None
    expires_at: datetime | None = None
    options: dict[str, str] = field(factory=dict)
    option: str | None = None
    """The one of `options` with which the owner confirmed it."""
    confirmed_on: str | None = None
    surface: str | None = None
    """Where the owner last decided something about it."""
    reason: str | None = None
    link: Screen | None = None
    result: Json = None
    unfinished: bool = False
    """It is applied, but the app has only accepted it, or one of its steps."""
    answered: bool = False
    """Its outcome is unknown, but the app did answer it, with an error."""
    undo: Json = None
    diff: str | None = None
    """As its card shows it. With none, `before` and `after` are compared."""
    beside: bool = False
    """Its card pauses no turn, and outlives the one that raised it."""
    agent: str | None = None
    """Set if this is that agent's request for permission or, as a plan, its edits."""
    carried_out: bool = False
    """The agent has reported that what it was allowed to do went well."""
    undoes: str | None = None
    """Set if this is the card that the Undo of that action raised."""
    undo_card: str | None = None
    """The card that its Undo waits for."""
    plan: Plan | None = None
    settled_at: datetime | None = None
    """When it last left a receipt."""

    @property
    def is_open(self) -> bool:
        return self.state in (State.PENDING, State.RUNNING)

    @property
    def is_request(self) -> bool:
        """Whether an agent asked for it, so that no tool carries it out."""
        return bool(self.agent and not self.plan)

    @property
    def can_undo(self) -> bool:
        """A plan that stopped halfway, or was undone in part, can be undone like any other."""
        has_ended = not self.is_open and self.state is not State.UNDOING
        is_applied = self.state is State.APPLIED or (has_ended and bool(self.plan))
        return is_applied and self.undo is not None and not self.undo_card

    @property
    def may_have_happened(self) -> bool:
        is_partly_done = bool(self.plan and self.plan.applied)
        return is_partly_done or self.state in (State.RUNNING, State.APPLIED, State.UNKNOWN)


def save(tx: Transaction, action: Action, card: Card) -> None:
    tx.execute(
        """INSERT INTO copilot_actions (id, turn, state, action) VALUES (?, ?, ?, ?)
           ON CONFLICT (id) DO UPDATE SET state = excluded.state, action = excluded.action""",
        action.id,
        action.turn,
        action.state,
        dumps(records.unstructure(action)),
    )
    tx.emit("action.changed", card)


def get(store: Store, action_id: str) -> Action | None:
    return next(iter(_select(store, "id = ?", action_id)), None)


def of_turn(store: Store, turn: str) -> list[Action]:
    return _select(store, "turn = ? ORDER BY seq", turn)


def in_state(store: Store, state: State) -> list[Action]:
    return _select(store, "state = ? ORDER BY seq", state)


def latest(store: Store, limit: int, *, state: str | None, before: str | None) -> Iterator[Action]:
    """The last actions before the one named, oldest first, each as it is when it is reached."""
    rows = store.query("SELECT seq FROM copilot_actions WHERE id = ?", before)
    found = store.query(
        """SELECT seq FROM copilot_actions WHERE seq < ? AND state = coalesce(?, state)
           ORDER BY seq DESC LIMIT ?""",
        rows[0][0] if rows else END,
        state,
        limit,
    )
    for (seq,) in reversed(found):
        yield from _select(store, "seq = ? AND state = coalesce(?, state)", seq, state)


def between(
    store: Store, start: datetime, end: datetime, host: str | None, limit: int
) -> list[Action]:
    """The last actions that were opened from `start` until before `end`, oldest first."""
    where = """json_extract(action, '$.created_at') >= ?
               AND json_extract(action, '$.created_at') < ?
               AND (? IS NULL OR ? = json_extract(action, '$.host') OR ? IN (
                   SELECT json_extract(record, '$.host') FROM copilot_steps WHERE plan = id))
               ORDER BY seq DESC LIMIT ?"""
    times = (records.unstructure(it.astimezone(UTC)) for it in (start, end))
    return _select(store, where, *times, host, host, host, limit)[::-1]


def _select(store: Store, where: str, *values: object) -> list[Action]:
    rows = store.query(f"SELECT action FROM copilot_actions WHERE {where}", *values)
    return [records.structure(json.loads(action), Action) for (action,) in rows]
