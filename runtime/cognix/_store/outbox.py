"""What each channel has yet to deliver. An entry is written in the transaction that it reports."""

import json
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

import trio
from attrs import evolve, frozen

from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix._model.messages import Message
from cognix.plugin import JsonObject

from .database import Store, Transaction
from .state import Slot

MAX_ENTRIES = 2000
"""For each channel. Past this, a dead channel loses its oldest; the thread still has them."""

LONGEST_HOLD = timedelta(minutes=15)

_SUBSCRIBED = Slot("channels", list[str])


@frozen
class Entry:
    seq: int
    event: str
    data: JsonObject


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._subscribed = _SUBSCRIBED.read(store) or []
        self.filled = trio.Event()
        store.recorders.append(self._record)

    def subscribe(self, channel: str, *, wanted: bool) -> None:
        if wanted == (channel in self._subscribed):
            return
        names = sorted({*self._subscribed} ^ {channel})
        with self._store.transaction() as tx:
            _SUBSCRIBED.write(tx, names)
            tx.execute("DELETE FROM copilot_outbox WHERE channel = ?", channel)
            tx.emit("channel.changed", {"id": channel})
        self._subscribed = names

    def keep_only(self, channels: Collection[str]) -> None:
        for channel in {*self._subscribed} - {*channels}:
            self.subscribe(channel, wanted=False)

    def first(self, channel: str) -> Entry | None:
        """One that is due later than any hold lasts has seen the clock put back, and goes now."""
        now = self._store.now()
        rows = self._store.query(
            """SELECT seq, event, data FROM copilot_outbox
               WHERE channel = ? AND (due <= ? OR due > ?) ORDER BY seq LIMIT 1""",
            channel,
            now.timestamp(),
            (now + LONGEST_HOLD).timestamp(),
        )
        return next((Entry(seq, event, json.loads(data)) for seq, event, data in rows), None)

    def next_due(self, channel: str) -> datetime | None:
        [(due,)] = self._store.query(
            "SELECT min(due) FROM copilot_outbox WHERE channel = ?", channel
        )
        return None if due is None else datetime.fromtimestamp(due, UTC)

    def remove(self, channel: str, entry: Entry) -> None:
        with self._store.transaction(durable=False) as tx:
            tx.execute("DELETE FROM copilot_outbox WHERE seq = ?", entry.seq)
            tx.emit("channel.changed", {"id": channel})

    def retell(self, tx: Transaction, message: Message, wait: timedelta, *, firm: bool) -> None:
        """Deliver a notice that has grown, once, after `wait`. Unless that is `firm`, a later
        change puts it off again, so that flapping stays quiet for up to `LONGEST_HOLD`."""
        for channel in self._subscribed:
            earlier = tx.execute(
                "DELETE FROM copilot_outbox WHERE channel = ? AND retells = ? RETURNING latest",
                channel,
                message.id,
            ).fetchall()
            ours = tx.now + (wait if firm else LONGEST_HOLD)
            latest = min([ours.timestamp(), *(at for (at,) in earlier)])
            due = min((tx.now + wait).timestamp(), latest)
            if data := _for_channel(message, channel):
                self._add(tx, channel, "message.changed", data, due, message.id, latest)

    def _record(self, tx: Transaction) -> None:
        for event, data in tx.events if self._subscribed else ():
            if event == "action.changed":
                for channel in self._subscribed:
                    self._add(tx, channel, event, data)
            elif event in ("message.added", "message.finished"):
                message = records.structure(json.loads(data), Message)
                for channel in () if message.is_running else self._subscribed:
                    if part := _for_channel(message, channel):
                        self._add(tx, channel, "message.added", part)

    def _add(
        self,
        tx: Transaction,
        channel: str,
        event: str,
        data: str,
        due: float = 0,
        retells: str | None = None,
        latest: float = 0,
    ) -> None:
        values = channel, event, data, due, retells, latest
        tx.execute("INSERT INTO copilot_outbox VALUES (NULL, ?, ?, ?, ?, ?, ?)", *values)
        tx.execute(
            """DELETE FROM copilot_outbox WHERE seq IN (SELECT seq FROM copilot_outbox
               WHERE channel = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)""",
            channel,
            MAX_ENTRIES,
        )
        self.filled.set()
        self.filled = trio.Event()


def _for_channel(message: Message, channel: str) -> str | None:
    if message.notice:
        if not (notice := message.notice.for_channel(channel)):
            return None
        message = evolve(message, notice=notice, text=str(notice))
    return dumps(records.unstructure(message))
