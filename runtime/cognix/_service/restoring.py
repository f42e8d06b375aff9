"""Makes a backup safe to go on from. What was waiting when it was taken may have happened since."""

import contextlib
import sqlite3
from pathlib import Path

from attrs import Factory, evolve, frozen

from cognix._gate import action_log
from cognix._gate.action import Input
from cognix._store import actions, grants, messages, queue, schema, watches
from cognix._store.actions import State
from cognix._store.database import Store, Transaction
from cognix._store.settings import SettingsTable
from cognix._thread import intake
from cognix._timeline import cards, view
from cognix._timeline.turn import Phase
from cognix._watchlist import schedule

_WHY = "A backup was restored, and this may have run since it was taken."
_FIRST_MESSAGE = "SELECT id FROM copilot_messages ORDER BY seq LIMIT 1"


@frozen
class _Since:
    """What the database that is being replaced knows of the time after the backup."""

    queued: set[str] = Factory(set)
    spent_undos: set[str] = Factory(set)
    tokens: set[str] | None = None


def disarm(backup: Path, replaced: Path) -> None:
    """Change the file `backup` so that nothing in it runs twice, and no revoked token works."""
    with contextlib.closing(Store(backup)) as store:
        since = _read(replaced, store)
        for card in actions.in_state(store, State.PENDING):
            with store.transaction() as tx:
                action_log.record(store, tx, evolve(card, reason=_WHY), card.state, Input.CANCEL)
        with store.transaction() as tx:
            if current := view.open_turn(store):
                view.save_turn(tx, evolve(current, turn=evolve(current.turn, phase=Phase.STOPPING)))
            for action_id in since.spent_undos:
                if (action := actions.get(store, action_id)) and action.can_undo:
                    action = evolve(action, undo=None, reason="It was undone after the backup.")
                    actions.save(tx, action, cards.card(tx, action))
            for grant in grants.live(store):
                if since.tokens is not None and grant.id not in since.tokens:
                    grants.remove(store, tx, grant.id)
            _empty_queue(store, tx, since)
            _pass_over_automations(store, tx)


def _read(replaced: Path, backup: Store) -> _Since:
    """Nothing, unless it is a later state of the same thread and can still be read."""
    with contextlib.suppress(sqlite3.Error), schema.read_only(replaced.absolute()) as db:

        def ids(rows: str) -> set[str]:
            return {key for (key,) in db.execute(f"SELECT id FROM {rows}")}

        [(latest,)] = db.execute("SELECT max(id) FROM events")
        first = db.execute(_FIRST_MESSAGE).fetchall()
        if first and first == backup.query(_FIRST_MESSAGE) and latest >= backup.cursor:
            undone = ids("copilot_actions WHERE state != 'applied'")
            return _Since(ids("copilot_queue"), undone, ids("copilot_tokens"))
    return _Since()


def _empty_queue(store: Store, tx: Transaction, since: _Since) -> None:
    for entry in queue.entries(store):
        if entry.id not in since.queued:
            queue.remove(tx, entry.id)
            intake.add_question(tx, entry)
            messages.add_note(tx, "stopped", f"Not run. {_WHY}", entry.turn)


def _pass_over_automations(store: Store, tx: Transaction) -> None:
    settings = SettingsTable(store, {}).current
    for watch in watches.load(store).values():
        is_due = watch.next_at and watch.next_at <= tx.now and not watch.paused
        if is_due and watch.next_at and watch.schedule and watch.kind != "reminder":
            zone = schedule.zone_of(watch.schedule, settings)
            following = schedule.following(watch.schedule, watch.next_at, tx.now, zone)
            watches.save(
                tx, evolve(watch, next_at=following or watch.next_at, paused=not following)
            )
            messages.add_note(tx, "stopped", f"Not run: {watch.title}. {_WHY}", None)
