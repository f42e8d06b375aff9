"""The tokens of browsers, hooks and read-only links. Only a digest of each is stored."""

import hashlib
import json
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from attrs import frozen

from cognix._convert import dumps, records
from cognix._errors import Refusal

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

    def is_live(self, now: datetime) -> bool:
        return self.scope != "login" or abs(now - self.created_at) < LOGIN_LIFE


def add(store: Store, tx: Transaction, token: str, scope: Scope, name: str) -> Grant:
    for old in _select(store, "1"):
        if not old.is_live(tx.now):
            remove(tx, old.id)
    if len(live(store)) >= MAX_GRANTS:
        raise Refusal("too_many", f"There are {MAX_GRANTS} tokens, which is the limit. Revoke one.")
    grant = Grant(new_id("k"), scope, name, tx.now)
    record = dumps(records.unstructure(grant))
    tx.execute("INSERT INTO copilot_tokens VALUES (?, ?, ?)", grant.id, _digest(token), record)
    tx.emit("token.changed", {"id": grant.id})
    return grant


def remove(tx: Transaction, grant_id: str) -> bool:
    removed = tx.execute("DELETE FROM copilot_tokens WHERE id = ?", grant_id).rowcount > 0
    if removed:
        tx.emit("token.changed", {"id": grant_id})
    return removed


def find(store: Store, token: str) -> Grant | None:
    found = _select(store, "digest = ?", _digest(token))
    return next((grant for grant in found if grant.is_live(store.now())), None)


def live(store: Store) -> list[Grant]:
    return [grant for grant in _select(store, "1 ORDER BY rowid") if grant.is_live(store.now())]


def _select(store: Store, where: str, *values: object) -> list[Grant]:
    rows = store.query(f"SELECT record FROM copilot_tokens WHERE {where}", *values)
    return [records.structure(json.loads(record), Grant) for (record,) in rows]


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
