"""Single records that actors need in order to rebuild themselves, such as the open turn."""

import json
from typing import Generic, TypeVar

from attrs import frozen

from cognix._model.convert import records
from cognix._model.json_values import dumps

from .database import Store, Transaction

T = TypeVar("T")


@frozen
class Slot(Generic[T]):
    key: str
    kind: type[T]

    def read(self, store: Store) -> T | None:
        rows = store.query("SELECT value FROM copilot_state WHERE key = ?", self.key)
        return records.structure(json.loads(rows[0][0]), self.kind) if rows else None

    def write(self, tx: Transaction, value: T | None) -> None:
        if value is None:
            tx.execute("DELETE FROM copilot_state WHERE key = ?", self.key)
        else:
            text = dumps(records.unstructure(value))
            tx.execute("REPLACE INTO copilot_state VALUES (?, ?)", self.key, text)
