"""The record of what Cognix did, as a brain reads it."""

from datetime import date, datetime, time, timedelta

from attrs import frozen

from cognix._model.json_values import dumps
from cognix._store import actions
from cognix._store.actions import Action
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix.plugin import JsonObject

from . import cards

_DAWN, _DUSK = date(1970, 1, 2), date(9000, 1, 1)
_SAMPLES = 3


@frozen
class ActivityLog:
    """The `Activity` that plugins get."""

    _store: Store
    _settings: SettingsTable

    def today(self) -> date:
        return self._store.now().astimezone(self._settings.current.zone).date()

    def get(self, action_id: str) -> JsonObject | None:
        action = actions.get(self._store, action_id)
        return self._row(action) if action else None

    def between(
        self, first: date | None, last: date | None, host: str | None, limit: int
    ) -> list[JsonObject]:
        days = max(first or _DAWN, _DAWN), min(last or _DUSK, _DUSK) + timedelta(days=1)
        start, end = (datetime.combine(it, time(), self._settings.current.zone) for it in days)
        return [self._row(it) for it in actions.between(self._store, start, end, host, limit)]

    def _row(self, action: Action) -> JsonObject:
        card = cards.card(self._store, action)
        row = {
            "id": card.id,
            "at": f"{card.created_at.astimezone(self._settings.current.zone):%Y-%m-%d %H:%M}",
            "host": card.host,
            "title": card.title,
            "verdict": card.verdict or card.headline,
            "set": action.after and cards.brief(dumps(action.after)),
            "counts": card.counts,
            "first_steps": [it.title for it in card.steps[:_SAMPLES]],
        }
        return {name: it for name, it in row.items() if it} | {"can_undo": card.can_undo}
