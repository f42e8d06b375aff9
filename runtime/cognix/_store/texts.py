"""Stored texts: the facts in memory, and published artifacts."""

import secrets

from cognix._model.convert import records
from cognix._model.json_values import storable
from cognix.plugin import JsonObject, ToolError, redact

from .database import Store, Transaction, new_id
from .state import Slot

FORGOTTEN = Slot("forgotten", int)
"""How many facts were deleted or rewritten. A brain session from before one is never reused."""

_MAX_NAME_CHARACTERS = 200


class _Texts:
    table: str
    event: str
    max_items: int
    max_bytes: int

    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[JsonObject]:
        return self._select("1 ORDER BY rowid")

    def get(self, item_id: str) -> JsonObject | None:
        return next(iter(self._select("id = ?", item_id)), None)

    def check(self, text: str, *, name: str = "", item_id: str | None = None) -> None:
        if not text.strip():
            raise ToolError("`text` is empty.")
        if len(storable(text).encode()) > self.max_bytes:
            raise ToolError(f"`text` is over the limit of {self.max_bytes:,} bytes.")
        if len(name) > _MAX_NAME_CHARACTERS:
            raise ToolError(f"`name` is over the limit of {_MAX_NAME_CHARACTERS} characters.")
        if redact([name, text], doubtful=False) != [name, text]:
            raise ToolError("That holds something that looks like a secret, so it was not stored.")
        [(others,)] = self._store.query(
            f"SELECT count(*) FROM {self.table} WHERE id IS NOT ?", item_id
        )
        if others >= self.max_items:
            raise ToolError(f"There are {self.max_items} already, which is the limit. Delete one.")

    def put(self, text: str, *, name: str = "", item_id: str | None = None) -> JsonObject:
        self.check(text, name=name, item_id=item_id)
        item_id = item_id or self._new_id()
        with self._store.transaction() as tx:
            if self.get(item_id):
                self._on_loss(tx)
            tx.execute(
                f"""INSERT INTO {self.table} VALUES (?, ?, ?, ?)
                    ON CONFLICT (id) DO UPDATE SET name = excluded.name, text = excluded.text""",
                item_id,
                storable(name),
                records.unstructure(tx.now),
                storable(text),
            )
            tx.emit(self.event, {"id": item_id})
        return self._select("id = ?", item_id)[0]

    def delete(self, item_id: str) -> bool:
        with self._store.transaction() as tx:
            removed = tx.execute(f"DELETE FROM {self.table} WHERE id = ?", item_id).rowcount > 0
            if removed:
                self._on_loss(tx)
                tx.emit(self.event, {"id": item_id})
        return removed

    def _select(self, where: str, *values: object) -> list[JsonObject]:
        rows = self._store.query(f"SELECT * FROM {self.table} WHERE {where}", *values)
        return [dict(zip(("id", "name", "created_at", "text"), row, strict=True)) for row in rows]

    def _new_id(self) -> str:
        return new_id("f")

    def _on_loss(self, tx: Transaction) -> None:
        """Called when an item's text is deleted or replaced."""


class Memory(_Texts):
    table, event = "copilot_memory", "memory.changed"
    max_items, max_bytes = 200, 1000

    def _on_loss(self, tx: Transaction) -> None:
        FORGOTTEN.write(tx, (FORGOTTEN.read(self._store) or 0) + 1)


class Artifacts(_Texts):
    table, event = "copilot_artifacts", "artifact.changed"
    max_items, max_bytes = 500, 2**20

    def __init__(self, store: Store, service_url: str) -> None:
        super().__init__(store)
        self._url = service_url

    def _select(self, where: str, *values: object) -> list[JsonObject]:
        items = super()._select(where, *values)
        return [{**item, "url": f"{self._url}/artifacts/{item['id']}"} for item in items]

    def _new_id(self) -> str:
        return secrets.token_hex(16)  # knowing the link is the permission to read it
