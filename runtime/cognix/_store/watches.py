"""The owner's watches, reminders and automations."""

import json
from datetime import datetime

from attrs import field, frozen

from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix.plugin import JsonObject

from .database import Store, Transaction


@frozen(kw_only=True)
class Schedule:
    """One of the first four is set."""

    at: datetime | None = None
    cron: str | None = None
    every_minutes: int | None = None
    every_months: int | None = None
    starts: datetime | None = None
    """A repeat has no time before this, and an interval is counted from it."""
    until: datetime | None = None
    times: int | None = None
    timezone: str | None = None
    """None follows the owner's."""


@frozen
class Run:
    """One time that an automation was started."""

    turn: str
    question: str
    at: datetime
    cause: str


@frozen(kw_only=True)
class Watch:
    id: str
    kind: str
    title: str
    created_at: datetime
    fields: JsonObject = field(factory=dict)
    urgent: bool = False
    paused: bool = False
    channels: tuple[str, ...] | None = None
    poll_minutes: int | None = None
    schedule: Schedule | None = None
    next_at: datetime | None = None
    zone: str = ""
    """The time zone in which `next_at` was worked out."""
    origin: str | None = None
    """Where its host was when it was set. It is never read from another app of that name."""
    hook: str | None = None
    """The digest of the secret in its hook address."""
    runs: tuple[Run, ...] = ()
    """Of an automation, newest first."""
    fired: int = 0
    """How many of its schedule's `times` are used."""
    language: str = "en"
    """Of what is said of it with no model."""
    is_spent: bool = False
    """A reminder has fired for the last time, and is listed only while its notice is held."""

    @property
    def is_fed(self) -> bool:
        return not (self.poll_minutes or self.schedule or self.is_triggered)

    @property
    def is_triggered(self) -> bool:
        """Whether it is an automation that another watch starts."""
        return self.kind == "automation" and "on" in self.fields


def id_for_turn(turn: str) -> str:
    """Of the reminder that a message set by itself, so that an edit moves it and adds no other."""
    return f"w{turn[1:]}"


def id_for_snooze(message: str) -> str:
    """Of the reminder that repeats a notice, so that a second press moves it and adds no other."""
    return f"w_snoozed{message[1:]}"


def load(store: Store) -> dict[str, Watch]:
    rows = store.query("SELECT id, record FROM copilot_watches ORDER BY rowid")
    return {key: records.structure(json.loads(record), Watch) for key, record in rows}


def save(tx: Transaction, watch: Watch) -> None:
    tx.execute(
        """INSERT INTO copilot_watches VALUES (?, ?)
           ON CONFLICT (id) DO UPDATE SET record = excluded.record""",
        watch.id,
        dumps(records.unstructure(watch)),
    )
    tx.emit("watch.changed", {"id": watch.id})


def remove(tx: Transaction, watch_id: str) -> None:
    tx.execute("DELETE FROM copilot_watches WHERE id = ?", watch_id)
    tx.emit("watch.changed", {"id": watch_id})
