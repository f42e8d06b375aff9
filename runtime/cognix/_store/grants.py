"""The tokens of browsers, hooks and read-only links. Only a digest of each is stored."""

import hashlib
import json
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from cognix._model.convert import records
from cognix._model.errors import RequestError
from cognix._model.json_values import dumps

from .database import Store, Transaction, new_id

Scope: TypeAlias = Literal["browser", "login", "notify", "read"]

LOGIN_LIFE = timedelta(minutes=5)
MAX_GRANTS = 100


@frozen
class Grant:
    id: str
    scope: Scope
    name: str
    created_at: datetime
    borrowed_from: str | None = None
    """The id of the browser's sign-in that made this one. They end together."""

    def is_live(self, now: datetime) -> bool:
        return self.scope != "login" or abs(now - self.created_at) < LOGIN_LIFE


def add(
    store: Store, tx: Transaction, token: str, scope: Scope, name: str, borrowed_from: str | None
) -> Grant:
    for old in _select(store, "1"):
        if not old.is_live(tx.now):
            remove(store, tx, old.id)
    if len(live(store)) >= MAX_GRANTS:
        raise RequestError(
            "too_many", f"There are {MAX_GRANTS} tokens, which is the limit. Revoke one."
        )
    grant = Grant(new_id("k"), scope, name, tx.now, borrowed_from)
    record = dumps(records.unstructure(grant))
    tx.execute("INSERT INTO copilot_tokens VALUES (?, ?, ?)", grant.id, _digest(token), record)
    tx.emit("token.changed", {"id": grant.id})
    return grant


def remove(store: Store, tx: Transaction, grant_id: str) -> bool:
    """Remove a grant, and every sign-in that was borrowed from it, however indirectly."""
    removed = _delete(tx, grant_id)
    for borrower in _borrowers(store, grant_id) if removed else ():
        remove(store, tx, borrower.id)
    return removed


def replace(store: Store, tx: Transaction, old: Grant, new: Grant) -> None:
    """Remove a browser's earlier sign-in. What was borrowed from it now ends with the new one."""
    for borrower in _borrowers(store, old.id):
        record = dumps(records.unstructure(evolve(borrower, borrowed_from=new.id)))
        tx.execute("UPDATE copilot_tokens SET record = ? WHERE id = ?", record, borrower.id)
    _delete(tx, old.id)


def find(store: Store, token: str) -> Grant | None:
    found = _select(store, "digest = ?", _digest(token))
    return next((grant for grant in found if grant.is_live(store.now())), None)


def live(store: Store) -> list[Grant]:
    return [grant for grant in _select(store, "1 ORDER BY rowid") if grant.is_live(store.now())]


def _delete(tx: Transaction, grant_id: str) -> bool:
    deleted = tx.execute("DELETE FROM copilot_tokens WHERE id = ?", grant_id).rowcount > 0
    if deleted:
        tx.emit("token.changed", {"id": grant_id})
    return deleted


def _borrowers(store: Store, grant_id: str) -> list[Grant]:
    return [grant for grant in _select(store, "1") if grant.borrowed_from == grant_id]


def _select(store: Store, where: str, *values: object) -> list[Grant]:
    rows = store.query(f"SELECT record FROM copilot_tokens WHERE {where}", *values)
    return [records.structure(json.loads(record), Grant) for (record,) in rows]


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
