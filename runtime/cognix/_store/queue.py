"""Messages that were accepted and wait for their turn."""

import json
from collections.abc import Collection
from datetime import datetime

from attrs import evolve, frozen

from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix.plugin import File, Json, JsonObject

from .database import Store, Transaction
from .state import Slot


@frozen(kw_only=True)
class Entry:
    id: str
    turn: str
    text: str
    context: Json = None
    had_secret: bool = False
    had_doubtful: bool = False
    surface: str | None = None
    edits: str | None = None
    queued_at: datetime | None = None
    automation: str | None = None
    """The watch or agent whose prompt this is; None if the owner wrote it just now."""
    from_outside: bool = False
    """What someone else wrote started it, so each change in its turn takes a card."""
    files: tuple[File, ...] = ()

    def view(self) -> JsonObject:
        files = records.unstructure(self.files)
        return {"id": self.id, "turn": self.turn, "text": self.text, "files": list(files)}


@frozen
class Hold:
    """The queue waits out the usage limit of one brain and model."""

    brain: str
    model: str | None
    until: datetime


_HOLD = Slot("hold", Hold)


def entries(store: Store) -> list[Entry]:
    rows = store.query("SELECT entry FROM copilot_queue ORDER BY seq")
    return [records.structure(json.loads(entry), Entry) for (entry,) in rows]


def add(tx: Transaction, entry: Entry) -> None:
    tx.execute(
        "INSERT INTO copilot_queue (id, turn, entry) VALUES (?, ?, ?)",
        entry.id,
        entry.turn,
        dumps(records.unstructure(evolve(entry, queued_at=tx.now))),
    )
    tx.emit("queue.added", entry.view())


def remove(tx: Transaction, entry_id: str) -> bool:
    removed = tx.execute("DELETE FROM copilot_queue WHERE id = ?", entry_id).rowcount > 0
    if removed:
        tx.emit("queue.removed", {"id": entry_id})
    return removed


def withdraw(store: Store, tx: Transaction, automations: Collection[str]) -> None:
    for entry in entries(store):
        if entry.automation in automations:
            remove(tx, entry.id)


def hold(store: Store) -> Hold | None:
    return _HOLD.read(store)


def set_hold(tx: Transaction, new: Hold | None) -> None:
    _HOLD.write(tx, new)
    tx.emit("queue.held", {"held_until": new.until if new else None})
