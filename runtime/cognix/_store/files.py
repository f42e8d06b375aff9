"""The stored files. They are in the database, and so in every backup."""

import json

from cognix._model.convert import records
from cognix._model.files import File, FileData
from cognix._model.json_values import dumps

from .database import Store, Transaction


def add(tx: Transaction, file: File, text: str | None, data: bytes) -> None:
    values = file.id, file.size, dumps(records.unstructure(file)), text, data
    tx.execute("INSERT INTO copilot_files VALUES (?, ?, ?, ?, ?)", *values)
    tx.emit("file.changed", {"id": file.id})


def remove(tx: Transaction, file_id: str) -> bool:
    if removed := tx.execute("DELETE FROM copilot_files WHERE id = ?", file_id).rowcount > 0:
        tx.emit("file.changed", {"id": file_id})
    return removed


def get(store: Store, file_id: str) -> File | None:
    return next(iter(_select(store, "id = ?", file_id)), None)


def every(store: Store) -> list[File]:
    return _select(store, "1 ORDER BY rowid")


def total_size(store: Store) -> int:
    return int(store.query("SELECT total(size) FROM copilot_files")[0][0])


def text(store: Store, file_id: str) -> str | None:
    """What a brain may read of it, already redacted. None if it has no text, or is gone."""
    rows = store.query("SELECT text FROM copilot_files WHERE id = ?", file_id)
    return rows[0][0] if rows else None


def content(store: Store, file_id: str) -> FileData | None:
    if not (file := get(store, file_id)):
        return None
    [(data,)] = store.query("SELECT data FROM copilot_files WHERE id = ?", file_id)
    return FileData(file.name, file.media_type, data)


def _select(store: Store, where: str, *values: object) -> list[File]:
    rows = store.query(f"SELECT record FROM copilot_files WHERE {where}", *values)
    return [records.structure(json.loads(record), File) for (record,) in rows]
