"""Automations that run when a watch fires. Each run is queued in the commit that tells the news."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from attrs import frozen

from cognix._store import actions, plans
from cognix._store.actions import Action, State
from cognix._store.database import Store
from cognix._store.queue import Entry
from cognix._store.settings import SettingsTable
from cognix._store.watches import Watch
from cognix._watchlist.drafts import RUNS_PER_HOUR
from cognix._watchlist.watchlist import WatchList
from cognix.plugin import JsonObject, Report

from .alarms import Alarms, with_run
from .batch import NoticeBatch
from .causes import may_come_of

MAX_EVENTS = 50
_HOUR = timedelta(hours=1)
_LAG = timedelta(seconds=30)
"""How long an app may take to list a change."""


@frozen
class Triggers:
    _store: Store
    _settings: SettingsTable
    _watches: WatchList
    _alarms: Alarms

    def due(self, batch: NoticeBatch, since: datetime | None) -> list[tuple[Watch, Entry]]:
        """The runs that a batch's news starts. The watch was last read at `since`, if known."""
        if not batch.news or self._settings.current.paused:
            return []
        triggers = [it for it in self._watches.current.values() if it.is_triggered]
        wanting = [it for it in triggers if not it.paused and it.fields["on"] in batch.news]
        own = list(self._own_changes(triggers, since)) if wanting else []
        runs = []
        for watch in wanting:
            told = batch.news[watch.fields["on"]]
            news = [it for it in told if not any(may_come_of(it, change) for change in own)]
            if news and self._alarms.can_run(batch, watch, _over_limit(watch, batch.now)):
                source = self._watches.current[watch.fields["on"]]
                entry = self._alarms.run_of(watch, _context(source, news))
                runs.append((with_run(watch, entry, batch.now, news[0].text), entry))
        return runs

    def _own_changes(self, triggers: Sequence[Watch], since: datetime | None) -> Iterator[Action]:
        """What any trigger's run has changed that a watch may only now be seeing."""
        for turn in (run.turn for watch in triggers for run in watch.runs):
            for action in actions.of_turn(self._store, turn):
                is_new = not (since and action.settled_at and action.settled_at < since - _LAG)
                if is_new and action.plan:
                    for state in State.RUNNING, State.APPLIED:
                        yield from plans.in_state(self._store, action.id, state).values()
                elif is_new and action.may_have_happened:
                    yield action


def _over_limit(watch: Watch, now: datetime) -> str | None:
    most = watch.fields.get("max_per_hour", RUNS_PER_HOUR)
    is_over = sum(now - run.at < _HOUR for run in watch.runs) >= most
    return f"It has run as often as it may in an hour, which is {most}." if is_over else None


def _context(source: Watch, news: Sequence[Report]) -> JsonObject:
    """An id is of use only beside the list that it is from."""
    events = [
        {"text": it.text, "detail": it.detail, "link": it.link and it.link.url, "ids": it.about}
        for it in news[:MAX_EVENTS]
    ]
    context: JsonObject = {"events": [{k: v for k, v in it.items() if v} for it in events]}
    if place := {it: source.fields[it] for it in ("host", "path") if it in source.fields}:
        context["from"] = place
    return context | ({"more": len(news) - MAX_EVENTS} if news[MAX_EVENTS:] else {})
