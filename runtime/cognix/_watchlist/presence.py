"""Whether the owner is here. Only their input counts, never an open tab."""

from datetime import datetime, timedelta

from cognix._store.database import Store
from cognix._store.state import Slot

AWAY_AFTER = timedelta(minutes=10)
_SAVE_EVERY = timedelta(seconds=30)
_LAST_INPUT = Slot("presence", datetime)


class Presence:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._last = self._saved = _LAST_INPUT.read(store)

    @property
    def away_at(self) -> datetime | None:
        return self._last and self._last + AWAY_AFTER

    def is_away(self, now: datetime) -> bool:
        return not self._last or abs(now - self._last) >= AWAY_AFTER

    def since(self, at: datetime) -> bool:
        return bool(self._last and self._last > at)

    def mark(self, now: datetime) -> None:
        self._last = now
        if not self._saved or abs(now - self._saved) >= _SAVE_EVERY:
            with self._store.transaction(durable=False) as tx:
                _LAST_INPUT.write(tx, now)
                tx.emit("presence.changed", {"away_at": self.away_at})
            self._saved = now
