"""The watch engine's memory: how each watched thing last stood, and what the owner has not seen."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

from attrs import evolve, field, frozen

from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix._model.notices import Line
from cognix.plugin import Json, Report

from .database import Store, Transaction
from .state import Slot

KEPT = 10_000
"""Of subjects from feeds, and of the ids of their events."""
FED = "feed/"
"""Starts the key of a subject from a feed. Any other key starts with its watch's id and `/`."""
CURSOR = Slot("feed", dict[str, Json])

_PRUNE_EVERY = 1000


@frozen(kw_only=True)
class Pending:
    """A line for the next digest."""

    kind: str
    watches: tuple[str, ...]
    line: Line
    urgent: bool = False
    held: bool = False
    """Quiet hours or Pause kept it out of the thread."""
    released: bool = False
    """It was held, and has gone out since."""


@frozen
class Told:
    message: str
    at: datetime


@frozen(kw_only=True)
class Subject:
    state: str
    problem: str | None = None
    """The kind of the problem that stands, if one does."""
    detail: str = ""
    alarmed: bool = False
    """The last that the owner heard of it was a problem."""
    told: dict[str, Told] = field(factory=dict)
    """The last notice about it, of each kind."""
    backlog: tuple[Pending, ...] = ()

    @property
    def holding(self) -> set[str]:
        """The watches for which a line is held."""
        return {watch for pending in self.backlog if pending.held for watch in pending.watches}


def get(store: Store, key: str) -> Subject | None:
    return _select(store, "key = ?", key).get(key)


def with_backlog(store: Store, *, held: bool = False) -> dict[str, Subject]:
    return _select(store, "backlog >= ?", 1 + held)


def any_held(store: Store) -> bool:
    return bool(store.query("SELECT 1 FROM copilot_subjects WHERE backlog = 2 LIMIT 1"))


def holding(store: Store) -> set[str]:
    """The watches that have something held."""
    return {watch for it in with_backlog(store, held=True).values() for watch in it.holding}


def save(tx: Transaction, key: str, subject: Subject | None) -> None:
    if subject is None:
        tx.execute("DELETE FROM copilot_subjects WHERE key = ?", key)
        return
    row = tx.execute(
        "REPLACE INTO copilot_subjects VALUES (?, ?, ?, ?)",
        key,
        tx.now.timestamp(),
        max((1 + pending.held for pending in subject.backlog), default=0),
        dumps(records.unstructure(subject)),
    ).lastrowid
    if row and row % _PRUNE_EVERY == 0:
        tx.execute(
            """DELETE FROM copilot_subjects WHERE key IN (SELECT key FROM copilot_subjects
               WHERE key GLOB ? ORDER BY backlog DESC, touched DESC LIMIT -1 OFFSET ?)""",
            f"{FED}*",
            KEPT,
        )


def forget(store: Store, tx: Transaction, watch_id: str) -> None:
    """All that one watch has seen, and all that it alone was yet to tell."""
    for key, subject in with_backlog(store).items():
        kept = tuple(
            evolve(pending, watches=others)
            for pending in subject.backlog
            if (others := tuple(it for it in pending.watches if it != watch_id))
        )
        if kept != subject.backlog:
            save(tx, key, evolve(subject, backlog=kept))
    tx.execute("DELETE FROM copilot_subjects WHERE key GLOB ?", f"{watch_id}/*")


def was_seen(store: Store, event_id: str) -> bool:
    return bool(store.query("SELECT 1 FROM copilot_seen WHERE id = ?", event_id))


def mark_seen(tx: Transaction, event_ids: Iterable[str]) -> None:
    for event_id in event_ids:
        row = tx.execute("INSERT INTO copilot_seen VALUES (NULL, ?)", event_id).lastrowid
        if row and row % _PRUNE_EVERY == 0:
            tx.execute("DELETE FROM copilot_seen WHERE seq <= ?", row - KEPT)


def post(tx: Transaction, report: Report) -> None:
    """Add to Cognix's own change feed, in the transaction that makes the report true."""
    tx.execute("INSERT INTO copilot_reports VALUES (NULL, ?)", dumps(records.unstructure(report)))


def posted(store: Store) -> Sequence[Report]:
    rows = store.query("SELECT record FROM copilot_reports ORDER BY seq")
    return [records.structure(json.loads(record), Report) for (record,) in rows]


def clear_posted(tx: Transaction) -> None:
    tx.execute("DELETE FROM copilot_reports")


def _select(store: Store, where: str, *values: object) -> dict[str, Subject]:
    rows = store.query(f"SELECT key, record FROM copilot_subjects WHERE {where}", *values)
    return {key: records.structure(json.loads(record), Subject) for key, record in rows}
