"""What each watch remembers between its polls, such as the items that it has seen."""

from collections.abc import Iterable, Mapping
from typing import Any

from cognix._model.json_values import dumps

from .database import Store, Transaction

MAX_KEYS = 200_000
"""For one watch. Past this it forgets those that it wrote longest ago."""


class Notes:
    """The `Notebook` of one poll. What is written is saved with its notices, or not at all."""

    def __init__(
        self, store: Store, watch_id: str | None, shared: dict[str, Any] | None = None
    ) -> None:
        """With no watch, it starts blank."""
        self._store, self._watch = store, watch_id
        self.is_new, self.shared = watch_id is None, {} if shared is None else shared
        self.written: dict[str, str] = {}

    def read(self, keys: Iterable[str]) -> dict[str, str]:
        wanted = list(keys)
        rows = self._store.query(
            """SELECT asked.key, tracked.value FROM json_each(?) AS asked
               CROSS JOIN copilot_tracked AS tracked ON watch = ? AND tracked.key = asked.value""",
            dumps(wanted),
            self._watch,
        )
        found = {wanted[position]: value for position, value in rows}
        return found | {key: self.written[key] for key in wanted if key in self.written}

    def write(self, values: Mapping[str, str]) -> None:
        self.written |= values


def save(tx: Transaction, watch_id: str, written: Mapping[str, str]) -> None:
    if not written:
        return
    tx.execute(
        "REPLACE INTO copilot_tracked SELECT ?, key, value FROM json_each(?)",
        watch_id,
        dumps(written),
    )
    [(count,)] = tx.query("SELECT count(*) FROM copilot_tracked WHERE watch = ?", watch_id)
    if count > MAX_KEYS:
        tx.execute(
            """DELETE FROM copilot_tracked WHERE rowid IN
               (SELECT rowid FROM copilot_tracked WHERE watch = ? ORDER BY rowid LIMIT ?)""",
            watch_id,
            count - MAX_KEYS,
        )


def forget(tx: Transaction, watch_id: str) -> None:
    tx.execute("DELETE FROM copilot_tracked WHERE watch = ?", watch_id)
