"""Follows the log. Each reader pulls at its own pace, so a slow one holds up nobody."""

from cognix._model.json_values import dumps

from .database import Event, Store

_BATCH = 64


class Follower:
    """One reader's place: all events after `cursor`, then the text that is not yet saved."""

    def __init__(self, store: Store, cursor: int) -> None:
        self._store = store
        # Zero asks for the whole log, if its beginning is still there.
        first = [] if cursor else store.query("SELECT id, type FROM events ORDER BY id LIMIT 1")
        self._cursor = first[0][0] if first and first[0][1] == "thread.created" else cursor
        self._unsaved: list[Event] = []
        self._unsaved_seen = 0

    @property
    def is_behind(self) -> bool:
        """Whether a whole batch, or more, is waiting for it."""
        return self._store.cursor - self._cursor >= _BATCH

    async def receive(self) -> list[Event]:
        while not (events := self._poll()):
            await self._store.changed.wait()
        return events

    def _poll(self) -> list[Event]:
        store = self._store
        if self._cursor != store.cursor:
            return self._catch_up()
        if self._unsaved is not store.unsaved:
            self._unsaved, self._unsaved_seen = store.unsaved, 0
        events = self._unsaved[self._unsaved_seen :]
        self._unsaved_seen += len(events)
        return events

    def _catch_up(self) -> list[Event]:
        store = self._store
        rows = store.query(
            "SELECT type, data, id FROM events WHERE id > ? ORDER BY id LIMIT ?",
            min(self._cursor, store.cursor),
            _BATCH,
        )
        if not rows or rows[0][2] != self._cursor + 1:
            rows = [("reset", dumps({"cursor": store.cursor}), store.cursor)]
        self._cursor = rows[-1][2]
        return [Event(*row) for row in rows]
