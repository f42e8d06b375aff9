"""The watch engine."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, assert_never

import trio
from attrs import evolve

from cognix._actors import Mailbox
from cognix._brains.choice import BrainChoice
from cognix._home.host_config import MAIN
from cognix._hosts.hosts import Hosts, OpenHost
from cognix._hosts.routing import named
from cognix._mail.thread import Review, ThreadMail
from cognix._mail.watch import (
    CheckNow,
    Fed,
    FeedDown,
    Look,
    Notified,
    OwnerInput,
    Polled,
    RunNow,
    Wake,
    WatchMail,
)
from cognix._model.errors import RequestError
from cognix._store import queue, subjects, tracked
from cognix._store import watches as stored
from cognix._store.database import Store, Transaction, new_id
from cognix._store.outbox import Outbox
from cognix._store.queue import Entry
from cognix._store.settings import SettingsTable
from cognix._store.subjects import CURSOR, FED, Subject
from cognix._store.watches import Watch
from cognix._watchlist.presence import Presence
from cognix._watchlist.watchlist import WatchList, feed_health_key, health_key
from cognix.plugin import Report

from . import sources
from .alarms import Alarms, may_ring, with_run
from .batch import Bursts, NoticeBatch
from .decisions import Interest
from .triggers import Triggers

TICK_SECONDS = 60.0
"""The longest sleep: the wall clock can jump, and trio's stands still while the machine sleeps."""
_PAUSE_FOR_50 = 0.005
"""A tick looks at every watch. With many it waits a moment, so that one serves a run of changes."""
FLAPPING = timedelta(minutes=2)
POLLS_AT_ONCE = 4
_WAKE_PAUSES = (0.5, 3.0)
"""After a hook's poll: until the next that it asks for, and until one more, for a slow app."""
_SLACK = timedelta(seconds=TICK_SECONDS / 2)
_RETRY = timedelta(minutes=5)


class WatchEngine:
    """The actor that reads the watched sources, keeps the time, and posts the notices."""

    def __init__(
        self,
        tasks: trio.Nursery,
        mailbox: Mailbox[WatchMail],
        *,
        store: Store,
        settings: SettingsTable,
        watches: WatchList,
        presence: Presence,
        outbox: Outbox,
        brains: BrainChoice,
        hosts: Hosts,
        thread: Mailbox[ThreadMail],
    ) -> None:
        self._tasks, self._mailbox, self._store = tasks, mailbox, store
        self._settings, self._watches, self._presence = settings, watches, presence
        self._hosts = hosts
        self._batch = partial(NoticeBatch, store, settings, presence, outbox, Bursts())
        self._alarms = Alarms(store, settings, watches, brains, thread, started=store.now())
        self._triggers, self._thread = Triggers(store, settings, watches, self._alarms), thread
        self._woken: dict[str, trio.Event] = {}
        self._last_tick: datetime | None = None
        self._feeds: dict[str, tuple[OpenHost, trio.CancelScope]] = {}
        self._polls = trio.CapacityLimiter(POLLS_AT_ONCE)
        self._polling: set[str] = set()
        self._queued: set[str] = set()
        """The sources whose poll is running, or waiting for its turn."""
        self._started_at = store.now()
        self._polled: dict[str, tuple[Watch, datetime, bool]] = {}
        """For each watch: how it stood when it was last polled, when that was, and if it failed."""
        self._read_at: dict[str, datetime] = {}
        self._next_tick = math.inf

    async def run(self) -> None:
        self._watches.reload()
        while True:
            await self._store.writable()
            self._tick()
            with trio.move_on_at(self._next_tick) as resting:
                async for message in self._mailbox:
                    if self._handle(message):
                        if not (pause := len(self._watches.current) // 50 * _PAUSE_FOR_50):
                            break
                        resting.deadline = min(resting.deadline, trio.current_time() + pause)

    def _handle(self, message: WatchMail) -> bool:
        """True if it is time for a tick."""
        match message:
            case Fed():
                self._on_feed(message)
            case FeedDown(host, reason):
                batch = self._batch()
                self._hear_feed_health(batch, host, reason)
                self._save(batch)
            case Notified(report):
                if watched := self._watches.has_fed:
                    self._save(self._hear_fed([report]))
                wanted = self._watches.wanting(report.kind, report.name) if report.kind else watched
                message.reply.give(bool(wanted))
            case Polled():
                self._on_poll(message)
            case CheckNow():
                self._tasks.start_soon(self._check_now, message)
            case Wake(watch) if watch in self._woken:
                self._woken[watch].set()
            case Wake(watch):
                self._woken[watch] = trio.Event()
                self._tasks.start_soon(self._wake, watch)
            case RunNow():
                try:
                    message.reply.give(self._run_now(message.watch))
                except RequestError as refusal:
                    message.reply.give(refusal)
            case OwnerInput():
                batch = self._batch()
                if batch.owner.away:
                    batch.welcome()
                    self._save(batch)
                    self._alarms.sweep()
                self._presence.mark(batch.now)
                return False
            case Look():
                return True
            case _:
                assert_never(message)
        return self._next_tick == math.inf and subjects.any_held(self._store)

    def _tick(self) -> None:
        if posted := subjects.posted(self._store):
            with self._saving(self._hear_fed(posted if self._watches.has_fed else ())) as tx:
                subjects.clear_posted(tx)
        batch = self._batch()
        batch.release()
        self._save(batch)
        self._alarms.sweep()
        may_be_earlier = not self._last_tick or batch.now < self._last_tick
        self._last_tick = batch.now
        self._alarms.ring(self._batch(), may_be_earlier=may_be_earlier)
        self._mind_feeds()
        self._start_polls()
        self._next_tick = trio.current_time() + self._seconds_to_sleep()

    def _seconds_to_sleep(self) -> float:
        now, settings = self._store.now(), self._settings.current
        active = self._watches.active()
        times = [watch.next_at for watch in active if watch.next_at and may_ring(watch, settings)]
        held = subjects.any_held(self._store)
        if held and (end := settings.quiet_until(now)):
            times.append(end)
        if not (times or held or any(watch.poll_minutes for watch in active)):
            return math.inf
        return min([TICK_SECONDS, *(max((at - now).total_seconds(), 0.001) for at in times)])

    def _save(self, batch: NoticeBatch) -> None:
        if batch.has_changes:
            with self._saving(batch):
                pass

    @contextlib.contextmanager
    def _saving(self, batch: NoticeBatch, since: datetime | None = None) -> Iterator[Transaction]:
        """The notices, and the runs that they start, in one transaction."""
        runs = self._triggers.due(batch, since)
        with batch.saving() as tx:
            yield tx
            for watch, entry in runs:
                _start(tx, watch, entry)
        self._started([watch for watch, _ in runs])

    def _run_now(self, watch_id: str) -> str:
        watch = self._watches.current.get(watch_id)
        if not watch or watch.kind not in ("automation", "summary"):
            raise RequestError("conflict", "Only an automation can be run.")
        waiting = [it.turn for it in queue.entries(self._store) if it.automation == watch.id]
        if waiting:  # a second press must not cost a second turn
            return waiting[0]
        why = "Notices are paused." if self._settings.current.paused else self._alarms.obstacle()
        if why:
            raise RequestError("conflict", f"Not run. {why}")
        entry = self._alarms.run_of(watch, {})
        watch = with_run(watch, entry, self._store.now(), "Run now")
        with self._store.transaction() as tx:
            _start(tx, watch, entry)
        self._started([watch])
        return entry.turn

    def _started(self, watches: Sequence[Watch]) -> None:
        if watches:
            self._watches.remember({it.id: it for it in watches})
            self._thread.nudge(Review())

    def _mind_feeds(self) -> None:
        """Follow the feed of each host that is on, for as long as some watch listens to it."""
        settings = self._settings.current
        wanted = {
            name: opened
            for name, opened in self._hosts.items()
            if opened.host.feed and settings.is_on(name) and self._listeners(name)
        }
        for name, (opened, scope) in list(self._feeds.items()):
            if wanted.get(name) is not opened:
                scope.cancel()
                del self._feeds[name]
        for name in wanted.keys() - self._feeds.keys():
            self._feeds[name] = wanted[name], trio.CancelScope()
            self._tasks.start_soon(self._follow, *self._feeds[name])
        saved, keys = CURSOR.read(self._store) or {}, {opened.key for opened in wanted.values()}
        keys |= {opened.key for opened in self._hosts.values() if opened.failure}
        if saved.keys() - keys:  # a later watch must not be told of what came before it
            with self._batch().saving() as tx:
                CURSOR.write(tx, {key: saved[key] for key in keys & saved.keys()} or None)
                for name in self._hosts.keys() - wanted.keys():
                    subjects.save(tx, feed_health_key(name), None)

    async def _follow(self, opened: OpenHost, scope: trio.CancelScope) -> None:
        assert opened.host.feed
        with scope:
            await sources.follow(opened.host.feed, opened, self._store, self._mailbox)

    def _listeners(self, host: str) -> list[Watch]:
        return [
            it for it in self._watches.active() if it.is_fed and host in self._watches.fed_by(it)
        ]

    def _on_feed(self, fed: Fed) -> None:
        if fed.host in self._feeds:
            reports = [named(report, fed.host, self._hosts) for report in fed.reports]
            batch, saved = self._hear_fed(reports, fed.host), CURSOR.read(self._store) or {}
            self._hear_feed_health(batch, fed.host, None)
            cursors = saved | {self._feeds[fed.host][0].key: fed.cursor}
            if batch.has_changes or cursors != saved:
                with self._saving(batch, batch.now) as tx:
                    CURSOR.write(tx, cursors)
        fed.reply.give(None)

    def _hear_fed(self, reports: Sequence[Report], host: str = MAIN) -> NoticeBatch:
        """Cognix's own reports count as those of `main`."""
        batch, prefix = self._batch(), FED if host == MAIN else f"{FED}{host}:"
        for report in reports:
            wanting = self._watches.wanting(report.kind, report.name)
            wanting = [it for it in wanting if it.fields.get("host", host) == host]
            interest = _interest(wanting) if wanting else None
            batch.hear(prefix + report.subject, report, interest)
        return batch

    def _start_polls(self) -> None:
        now = self._store.now()
        active = self._watches.active()
        watches = {it.id: it for it in active if it.poll_minutes and not self._is_off(it)}
        self._polled = {key: last for key, last in self._polled.items() if key in watches}
        self._read_at = {key: at for key, at in self._read_at.items() if key in watches}
        groups: dict[str, list[Watch]] = {}
        for watch in watches.values():
            kind = self._watches.declared.get(watch.kind)
            groups.setdefault(sources.source_of(watch, kind), []).append(watch)
            if kind and kind.shared_by and watch.created_at >= self._started_at:
                self._polled.setdefault(watch.id, (watch, watch.created_at, False))  # as it was put
        for source, group in groups.items():
            if source not in self._queued and any(self._is_due(it, now) for it in group):
                self._queued.add(source)
                self._tasks.start_soon(self._poll_together, source, group)

    def _is_due(self, watch: Watch, now: datetime) -> bool:
        if watch.id in self._polling:
            return False
        if not (last := self._polled.get(watch.id)):
            return True
        every = timedelta(minutes=watch.poll_minutes or 0)
        every = min(every, _RETRY) if last[2] else every
        return last[0].fields != watch.fields or abs(now - last[1]) + _SLACK >= every

    async def _poll_together(self, source: str, group: Sequence[Watch]) -> None:
        shared: dict[str, Any] = {}
        async with self._polls:
            started, free = self._store.now(), [it for it in group if it.id not in self._polling]
            self._polling.update(it.id for it in free)
            for watch in free:
                last = self._polled.get(watch.id)
                await self._poll(watch, bool(last and not last[2]), started, shared)
        self._queued.discard(source)

    def _is_off(self, watch: Watch) -> bool:
        host = self._hosts.of_watch(watch)
        return host is not None and not self._settings.current.is_on(host)

    async def _poll(
        self, watch: Watch, was_readable: bool, started: datetime, shared: dict[str, Any]
    ) -> None:
        last, notes = self._read_at.get(watch.id), tracked.Notes(self._store, watch.id, shared)
        kind = self._watches.declared.get(watch.kind)
        found = await sources.read(watch, kind, self._hosts.origin_of(watch), notes)
        if not isinstance(found, str):
            self._read_at[watch.id] = started
        self._polled[watch.id] = watch, started, isinstance(found, str)
        if not (was_readable and isinstance(found, str)):  # one hiccup is no outage
            await Polled(watch, found, notes.written, last).ask(self._mailbox)
        self._polling.discard(watch.id)

    async def _check_now(self, check: CheckNow) -> None:
        await self._poll_now(check.watch, was_readable=False)
        check.reply.give(None)

    async def _wake(self, watch_id: str) -> None:
        """However often its hook is called, a watch is read at most twice a second."""
        while True:
            called = self._woken[watch_id] = trio.Event()
            await self._poll_now(watch_id, was_readable=True)
            await trio.sleep(_WAKE_PAUSES[0])
            with trio.move_on_after(_WAKE_PAUSES[1]):
                await called.wait()
            if not called.is_set():
                break
        del self._woken[watch_id]
        await self._poll_now(watch_id, was_readable=True)

    async def _poll_now(self, watch_id: str, *, was_readable: bool) -> None:
        while watch_id in self._polling:  # noqa: ASYNC110 (an older reading must not win)
            await trio.sleep(0.05)
        watch = self._watches.current.get(watch_id)
        if watch and not (watch.paused or self._is_off(watch)):
            self._polling.add(watch.id)
            await self._poll(watch, was_readable, self._store.now(), {})

    def _on_poll(self, polled: Polled) -> None:
        watch = self._watches.current.get(polled.watch.id)
        if watch and not watch.paused and watch.fields == polled.watch.fields:
            batch, found = self._batch(), polled.found
            self._hear_health(batch, watch, found if isinstance(found, str) else None)
            kind, written = self._watches.declared.get(watch.kind), polled.written
            if isinstance(found, str):
                found, written = (), {}
            for report in found:
                if kind and kind.track:  # an event, whose subject ages out as those of a feed do
                    key, report = (
                        f"{FED}{watch.id}/{report.subject}",
                        evolve(report, id=new_id("e")),
                    )
                else:
                    key = f"{watch.id}/={report.subject}"
                is_warning = kind and kind.track and report.tone == "problem"  # it starts no run
                batch.hear(key, report, _interest([watch], "source" if is_warning else None))
            if batch.has_changes or written:
                with self._saving(batch, polled.since) as tx:
                    tracked.save(tx, watch.id, written)
        polled.reply.give(None)

    def _hear_health(self, batch: NoticeBatch, watch: Watch, problem: str | None) -> None:
        report = _health(self._watches.title_now(watch), problem)
        batch.hear(health_key(watch.id), report, _interest([watch], "source"))

    def _hear_feed_health(self, batch: NoticeBatch, host: str, problem: str | None) -> None:
        key = feed_health_key(host)
        if host in self._feeds and (
            problem or (subjects.get(self._store, key) or Subject(state="")).problem
        ):
            report = _health(f"The change feed of {self._feeds[host][0].host.title}", problem)
            listeners = self._listeners(host)
            batch.hear(
                key,
                named(report, host, self._hosts),
                _interest(listeners, "source") if listeners else None,
            )


def _start(tx: Transaction, watch: Watch, entry: Entry) -> None:
    stored.save(tx, watch)
    queue.add(tx, entry)


def _health(title: str, problem: str | None) -> Report:
    if problem is None:
        return Report(
            subject="", state="readable", text=f"Watching again: {title}", tone="recovery"
        )
    text = f"Cannot be read, so it is not being watched: {title}"
    return Report(subject="", state="down", text=text, tone="problem", detail=problem)


def _interest(watches: Sequence[Watch], kind: str | None = None) -> Interest:
    """However many watches want a report, it is told once."""
    first = max(watches, key=lambda watch: watch.urgent)
    named = [watch.channels for watch in watches if watch.channels is not None]
    return Interest(
        kind=kind or first.kind,
        watches=tuple(dict.fromkeys(watch.id for watch in (first, *watches))),
        urgent=first.urgent,
        channels=tuple(sorted({*sum(named, ())})) if len(named) == len(watches) else None,
        flapping=max(FLAPPING, 2.5 * min(timedelta(minutes=first.poll_minutes or 0), 3 * _RETRY)),
    )
