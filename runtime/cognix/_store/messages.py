"""The thread's messages."""

import json
import re
from typing import Any

from attrs import evolve

from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix._model.messages import Field, Message, NoteKind, Step
from cognix.plugin import JsonObject

from .database import Store, Transaction, new_id

END = 2**62
_SEARCH_WORDS = 32


def note(tx: Transaction, kind: NoteKind, text: str, turn: str | None) -> Message:
    return Message(id=new_id("m"), role="note", kind=kind, text=text, turn=turn, created_at=tx.now)


def add_note(
    tx: Transaction, kind: NoteKind, text: str, turn: str | None, **fields: Any
) -> Message:
    message = evolve(note(tx, kind, text, turn), **fields)
    add(tx, message)
    return message


def add(tx: Transaction, message: Message) -> None:
    tx.execute(
        "INSERT INTO copilot_messages (id, detail, text, thinking) VALUES (?, ?, ?, ?)",
        message.id,
        _detail(message),
        message.text,
        message.thinking,
    )
    if not message.is_running:
        _index(tx, message)
    tx.emit("message.added", message)


def append(tx: Transaction, message_id: str, field: Field, offset: int, text: str) -> None:
    tx.execute(f"UPDATE copilot_messages SET {field} = {field} || ? WHERE id = ?", text, message_id)
    tx.emit("message.text", delta(message_id, field, offset, text))


def delta(message_id: str, field: Field, offset: int, text: str) -> JsonObject:
    return {"message": message_id, "field": field, "offset": offset, "text": text}


def save_step(tx: Transaction, message: Message, step: Step) -> None:
    tx.execute("UPDATE copilot_messages SET detail = ? WHERE id = ?", _detail(message), message.id)
    tx.emit("message.step", {"message": message.id, "step": step})


def finish(tx: Transaction, message: Message) -> None:
    message = evolve(message, finished_at=tx.now)
    _replace(tx, message)
    tx.emit("message.finished", message)


def revise(tx: Transaction, message: Message) -> None:
    """Replace a notice. No other message changes once it is whole."""
    tx.execute(
        "INSERT INTO copilot_history (copilot_history, rowid, text)"
        " SELECT 'delete', seq, text FROM copilot_messages WHERE id = ?",
        message.id,
    )
    _replace(tx, message)
    tx.emit("message.changed", message)


def _replace(tx: Transaction, message: Message) -> None:
    tx.execute(
        "UPDATE copilot_messages SET detail = ?, text = ?, thinking = ? WHERE id = ?",
        _detail(message),
        message.text,
        message.thinking,
        message.id,
    )
    _index(tx, message)


def position(store: Store, message_id: str) -> int | None:
    """Where a message stands in the thread; later ones stand higher."""
    rows = store.query("SELECT seq FROM copilot_messages WHERE id = ?", message_id)
    return rows[0][0] if rows else None


def last_position(store: Store) -> int:
    return int(store.query("SELECT coalesce(max(seq), 0) FROM copilot_messages")[0][0])


def get(store: Store, message_id: str) -> Message | None:
    return next(iter(_select(store, "WHERE id = ?", message_id)), None)


def latest(store: Store, limit: int, *, after: int = 0, before: int = END) -> list[Message]:
    """The last messages between two positions, oldest first."""
    where = "WHERE seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?"
    return _select(store, where, after, before, limit)[::-1]


def conversation(store: Store, limit: int, *, after: int, before: int = END) -> list[Message]:
    """As `latest`, without notices or what an agent does before it ends. An index keeps that
    quick however many of those there are."""
    where = """json_extract(detail, '$.role') != 'notice'
               AND (json_extract(detail, '$.agent') IS NULL
                    OR json_extract(detail, '$.kind') = 'agent_ended')
               AND seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?"""
    return _select(store, f"INDEXED BY copilot_conversation WHERE {where}", after, before, limit)[
        ::-1
    ]


def edits_after(store: Store, message_id: str) -> list[Message]:
    where = "WHERE seq > ? AND json_extract(detail, '$.edits') IS NOT NULL ORDER BY seq"
    return _select(store, where, position(store, message_id))


def earliest(store: Store, limit: int, *, after: int) -> list[Message]:
    return _select(store, "WHERE seq > ? ORDER BY seq LIMIT ?", after, limit)


def search(store: Store, query: str, limit: int) -> list[JsonObject]:
    """Its time grows with the thread, so call it off the event loop."""
    words = re.findall(r"\w+", query)[:_SEARCH_WORDS]
    if not words:
        return []
    rows = store.query_apart(
        """SELECT id, json_extract(detail, '$.role'), json_extract(detail, '$.created_at'),
                  snippet(copilot_history, 0, '', '', '…', 64)
           FROM copilot_history JOIN copilot_messages ON seq = copilot_history.rowid
           WHERE copilot_history MATCH ? ORDER BY rank LIMIT ?""",
        " OR ".join(f'"{word}"' for word in words),
        limit,
    )
    return [dict(zip(("id", "role", "created_at", "text"), row, strict=True)) for row in rows]


def _select(store: Store, where: str, *values: object) -> list[Message]:
    rows = store.query(f"SELECT detail, text, thinking FROM copilot_messages {where}", *values)
    return [
        records.structure({**json.loads(detail), "text": text, "thinking": thinking}, Message)
        for detail, text, thinking in rows
    ]


def _detail(message: Message) -> str:
    fields = records.unstructure(message)
    del fields["text"], fields["thinking"]
    return dumps(fields)


def _index(tx: Transaction, message: Message) -> None:
    tx.execute(
        "INSERT INTO copilot_history (rowid, text)"
        " SELECT seq, text FROM copilot_messages WHERE id = ?",
        message.id,
    )
