"""Questions that the docs could not answer. The same question counts up."""

import hashlib
import re

from cognix._model.convert import records
from cognix.plugin import JsonObject

from .database import Store, Transaction

_QUESTION_CHARACTERS = 1000


def record(tx: Transaction, question: str) -> None:
    question = " ".join(question.split())[:_QUESTION_CHARACTERS]
    words = " ".join(re.findall(r"\w+", question.casefold()))
    gap_id = f"g_{hashlib.sha256(words.encode()).hexdigest()[:12]}"
    tx.execute(
        """INSERT INTO copilot_gaps VALUES (?, ?, 1, ?)
           ON CONFLICT (id) DO UPDATE SET count = count + 1, asked_at = excluded.asked_at""",
        gap_id,
        question,
        records.unstructure(tx.now),
    )
    tx.emit("gap.changed", {"id": gap_id})


def listing(store: Store) -> list[JsonObject]:
    rows = store.query("SELECT * FROM copilot_gaps ORDER BY count DESC, asked_at DESC")
    return [dict(zip(("id", "question", "count", "asked_at"), row, strict=True)) for row in rows]


def remove(tx: Transaction, gap_id: str) -> bool:
    removed = tx.execute("DELETE FROM copilot_gaps WHERE id = ?", gap_id).rowcount > 0
    if removed:
        tx.emit("gap.changed", {"id": gap_id})
    return removed
