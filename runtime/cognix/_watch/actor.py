"""The watch engine. It reads the sources, keeps the time, and posts the notices."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import assert_never

import trio

from cognix._parts import Parts
from cognix._store import subjects
from cognix._store.subjects import CURSOR, FED, Subject
from cognix._store.watches import Watch
from cognix.plugin import Report

from . import alarms, sources
from .book import FEED_HEALTH, health_key
from .decisions import Interest
from .desk import Bursts, Desk
from .mail import CheckNow, Fed, FeedDown, Look, Notified, OwnerInput, Polled, WatchMail

TICK_SECONDS = 60.0
"""The longest sleep: the wall clock can jump, and trio's stands still while the machine sleeps."""
FLAPPING = timedelta(minutes=2)
POLLS_AT_ONCE = 4
_SLACK = timedelta(seconds=TICK_SECONDS / 2)
_RETRY = timedelta(minutes=5)


async def run_watches(parts: Parts) -> None:
    async with trio.open_nursery() as tasks:
        parts.watches.reload()
        engine = Engine(parts, tasks)
        while True:
            await parts.store.writable()
            engine.tick()
            with trio.move_on_at(engine.next_tick):
                async for message in parts.watcher:
                    if engine.handle(message):
                        break


class Engine:
    def __init__(self, parts: Parts, tasks: trio.Nursery) -> None:
        self._parts = parts
        self._store = parts.store
        self._book = parts.watches
        self._tasks = tasks
        self._started = parts.store.now()
        self._last_tick: datetime | None = None
        self._bursts = Bursts()
        self._feed: trio.CancelScope | None = None
        self._polls = trio.CapacityLimiter(POLLS_AT_ONCE)
        self._polling: set[str] = set()
        self._polled: dict[str, tuple[Watch, datetime, bool]] = {}
        """For each watch: how it stood when it was last polled, when that was, and if it failed."""
        self.next_tick = math.inf

    def handle(self, message: WatchMail) -> bool:
        """True if it is time for a tick."""
        match message:
            case Fed():
                self._on_feed(message)
            case FeedDown(reason):
                desk = self._desk()
                self._hear_health(desk, None, reason)
                self._save(desk)
            case Notified(report):
                if watched := self._book.has_fed:
                    self._save(self._hear_fed([report]))
                wanted = self._book.wanting(report.kind, report.name) if report.kind else watched
                message.reply.give(bool(wanted))
            case Polled():
                self._on_poll(message)
            case CheckNow():
                self._tasks.start_soon(self._check_now, message)
            case OwnerInput():
                desk = self._desk()
                if desk.mood.away:
                    desk.welcome()
                    self._save(desk)
                self._parts.presence.mark(desk.now)
                return False
            case Look():
                return True
            case _:
                assert_never(message)
        return self.next_tick == math.inf and subjects.any_held(self._store)

    def tick(self) -> None:
        if posted := subjects.posted(self._store):
            with self._hear_fed(posted if self._book.has_fed else ()).saving() as tx:
                subjects.clear_posted(tx)
        desk = self._desk()
        desk.release()
        self._save(desk)
        may_be_earlier = not self._last_tick or desk.now < self._last_tick
        self._last_tick = desk.now
        alarms.ring(self._parts, self._desk(), self._started, may_be_earlier=may_be_earlier)
        self._mind_feed()
        self._start_polls()
        self.next_tick = trio.current_time() + self._seconds_to_sleep()

    def _seconds_to_sleep(self) -> float:
        now, settings = self._store.now(), self._parts.settings.current
        active = self._book.active()
        times = [
            watch.next_at for watch in active if watch.next_at and alarms.may_ring(watch, settings)
        ]
        held = subjects.any_held(self._store)
        if held and (end := settings.quiet_until(now)):
            times.append(end)
        if not (times or held or any(watch.poll_minutes for watch in active)):
            return math.inf
        return min([TICK_SECONDS, *(max((at - now).total_seconds(), 0.001) for at in times)])

    def _desk(self) -> Desk:
        return Desk(self._parts, self._bursts)

    def _save(self, desk: Desk) -> None:
        if desk.has_changes:
            with desk.saving():
                pass

    def _mind_feed(self) -> None:
        feed, wanted = self._parts.host.feed, self._book.has_fed
        if feed and wanted and not self._feed:
            self._feed = scope = trio.CancelScope()

            async def follow() -> None:
                with scope:
                    await sources.follow(self._parts, feed)

            self._tasks.start_soon(follow)
        elif not wanted:
            if self._feed:
                self._feed.cancel()
                self._feed = None
            if CURSOR.read(self._store):  # a later watch must not be told of what came before it
                with self._desk().saving() as tx:
                    CURSOR.write(tx, None)
                    subjects.save(tx, FEED_HEALTH, None)

    def _on_feed(self, fed: Fed) -> None:
        if self._feed:
            desk, cursor = self._hear_fed(fed.reports), {self._parts.config.host.kind: fed.cursor}
            self._hear_health(desk, None, None)
            if desk.has_changes or cursor != CURSOR.read(self._store):
                with desk.saving() as tx:
                    CURSOR.write(tx, cursor)
        fed.reply.give(None)

    def _hear_fed(self, reports: Sequence[Report]) -> Desk:
        desk = self._desk()
        for report in reports:
            wanting = self._book.wanting(report.kind, report.name)
            desk.hear(FED + report.subject, report, _interest(wanting) if wanting else None)
        return desk

    def _start_polls(self) -> None:
        now = self._store.now()
        watches = {watch.id: watch for watch in self._book.active() if watch.poll_minutes}
        self._polled = {key: last for key, last in self._polled.items() if key in watches}
        for watch in watches.values():
            if last := self._polled.get(watch.id):
                every = timedelta(minutes=watch.poll_minutes or 0)
                every = min(every, _RETRY) if last[2] else every
                if last[0].fields == watch.fields and abs(now - last[1]) + _SLACK < every:
                    continue
            if watch.id not in self._polling:
                self._polling.add(watch.id)
                self._tasks.start_soon(self._poll, watch, bool(last and not last[2]))

    async def _poll(self, watch: Watch, was_readable: bool) -> None:
        started = self._store.now()
        async with self._polls:
            found = await sources.read(self._parts, watch)
        self._polled[watch.id] = watch, started, isinstance(found, str)
        if not (was_readable and isinstance(found, str)):  # one hiccup is no outage
            await Polled(watch, found).ask(self._parts.watcher)
        self._polling.discard(watch.id)

    async def _check_now(self, check: CheckNow) -> None:
        while check.watch in self._polling:  # noqa: ASYNC110 (an older reading must not win)
            await trio.sleep(0.05)
        if watch := self._book.current.get(check.watch):
            self._polling.add(watch.id)
            await self._poll(watch, was_readable=False)
        check.reply.give(None)

    def _on_poll(self, polled: Polled) -> None:
        watch = self._book.current.get(polled.watch.id)
        if watch and not watch.paused and watch.fields == polled.watch.fields:
            desk, found = self._desk(), polled.found
            self._hear_health(desk, watch, found if isinstance(found, str) else None)
            for report in () if isinstance(found, str) else found:
                desk.hear(f"{watch.id}/={report.subject}", report, _interest([watch]))
            self._save(desk)
        polled.reply.give(None)

    def _hear_health(self, desk: Desk, watch: Watch | None, problem: str | None) -> None:
        """`watch` is None for the host's feed."""
        title = watch.title if watch else f"The change feed of {self._parts.host.title}"
        if problem is None:
            text = f"Watching again: {title}"
            report = Report(subject="", state="readable", text=text, tone="recovery")
        else:
            text = f"Cannot be read, so it is not being watched: {title}"
            report = Report(subject="", state="down", text=text, tone="problem", detail=problem)
        if watch:
            desk.hear(health_key(watch.id), report, _interest([watch], "source"))
        elif problem or (subjects.get(self._store, FEED_HEALTH) or Subject(state="")).problem:
            fed = [it for it in self._book.active() if it.is_fed]
            desk.hear(FEED_HEALTH, report, _interest(fed, "source") if fed else None)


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
