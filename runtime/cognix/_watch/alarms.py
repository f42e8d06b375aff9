"""Reminders and automations whose time has come. Each fires in the commit that moves it on."""

from datetime import datetime, timedelta

from attrs import evolve, frozen

from cognix._actors import Mailbox
from cognix._brains.choice import BrainChoice
from cognix._limits import obstacle
from cognix._mail.thread import Review, ThreadMail
from cognix._model.clock import spoken
from cognix._store import messages, queue, subjects, watches
from cognix._store.database import Store, new_id
from cognix._store.queue import Entry
from cognix._store.settings import Settings, SettingsTable
from cognix._store.subjects import FED
from cognix._store.watches import Run, Watch
from cognix._watchlist import schedule
from cognix._watchlist.drafts import MOST_PER_HOUR
from cognix._watchlist.languages import LANGUAGES
from cognix._watchlist.watchlist import WatchList, health_key
from cognix.plugin import JsonObject, Report

from .batch import NoticeBatch
from .decisions import Interest

LATE_AFTER = timedelta(seconds=30)
_SUMMARY = (
    "Write my daily summary from the notices in the context: what happened, what still needs me, "
    "and nothing else. If there are none, say so in one line."
)
_SUMMARY_CHARACTERS = 12_000


def may_ring(watch: Watch, settings: Settings) -> bool:
    """Pause holds a reminder's notice, and keeps an automation from running at all."""
    return not watch.is_spent and (watch.kind == "reminder" or not settings.paused)


@frozen
class Alarms:
    """Fires the reminders and automations that are due."""

    _store: Store
    _settings: SettingsTable
    _watches: WatchList
    _brains: BrainChoice
    _thread: Mailbox[ThreadMail]
    _started: datetime

    def ring(self, batch: NoticeBatch, *, may_be_earlier: bool) -> None:
        """`may_be_earlier` says that the clock may have been put back since the last call."""
        settings, now = self._settings.current, batch.now
        moved: dict[str, Watch | None] = {}
        runs: list[Entry] = []
        for watch in self._watches.active():
            if watch.is_spent or not (watch.schedule and watch.next_at):
                continue
            zone = schedule.zone_of(watch.schedule, settings)
            has_travelled = watch.schedule.cron and watch.zone != str(zone)
            if watch.next_at <= now and may_ring(watch, settings):
                late = watch.next_at < self._started or now - watch.next_at > LATE_AFTER
                language = LANGUAGES[watch.language]
                at = spoken(watch.next_at, zone, now, language.calendar)
                due = language.says.was_due.format(at=at) if late else ""
                next_at = schedule.following(watch.schedule, watch.next_at, now, zone)
                if watch.schedule.times and watch.fired + 1 >= watch.schedule.times:
                    next_at = None
                ran = watch
                if watch.kind == "reminder":
                    _remind(batch, watch, due, is_last=not next_at)
                elif self.can_run(batch, watch):
                    runs.append(self.run_of(watch, {"late": due} if due else {}))
                    ran = with_run(watch, runs[-1], now, "Its time came")
                if next_at:
                    fired = watch.fired + 1
                    moved[watch.id] = evolve(ran, next_at=next_at, zone=str(zone), fired=fired)
                elif watch.kind == "reminder" and batch.owner.holds(urgent=watch.urgent):
                    moved[watch.id] = evolve(watch, is_spent=True)
                else:
                    moved[watch.id] = None
            elif has_travelled or (
                may_be_earlier and schedule.is_stranded(watch.schedule, watch.next_at, now, zone)
            ):
                next_at = schedule.following(watch.schedule, now, now, zone) or watch.next_at
                moved[watch.id] = evolve(watch, next_at=next_at, zone=str(zone))
        queued = queue.entries(self._store) if moved or settings.paused else ()
        known = self._watches.current  # an agent's follow-up is queued as an automation too
        waiting = {entry.automation for entry in queued if entry.automation in known}
        if not (moved or waiting):
            return
        with batch.saving() as tx:
            queue.withdraw(self._store, tx, waiting if settings.paused else ())
            for entry in runs:
                if entry.automation not in waiting:
                    queue.add(tx, entry)
            for watch_id, after in moved.items():
                if after:
                    watches.save(tx, after)
                else:
                    watches.remove(tx, watch_id)
        self._watches.remember(moved)
        if runs:
            self._thread.nudge(Review())

    def sweep(self) -> None:
        """Remove the spent reminders whose notices have gone out."""
        spent = {watch.id for watch in self._watches.current.values() if watch.is_spent}
        if spent and (done := spent - subjects.holding(self._store)):
            with self._store.transaction() as tx:
                for watch_id in done:
                    watches.remove(tx, watch_id)
            self._watches.remember(dict.fromkeys(done))

    def obstacle(self) -> str | None:
        """Why no automation can run now."""
        if not (brain := self._brains.name):
            return "It needs a brain."
        return str(why) if (why := obstacle(self._store, self._settings.current, brain)) else None

    def can_run(self, batch: NoticeBatch, watch: Watch, objection: str | None = None) -> bool:
        """Whether an automation can run now. The owner is told each time that this changes."""
        interest = Interest(kind="source", watches=(watch.id,))
        if why := objection or self.obstacle():
            text = f"Not run: {watch.title}"
            report = Report(subject="", state="blocked", text=text, tone="problem", detail=why)
        else:
            text = f"Running again: {watch.title}"
            report = Report(subject="", state="runs", text=text, tone="recovery")
            ran = Report(subject="", state="ran", text=f"Ran: {watch.title}", id=new_id("r"))
            batch.hear(FED + watch.id, ran, evolve(interest, kind="automation", digest_only=True))
        batch.hear(health_key(watch.id), report, interest)
        return not why

    def run_of(self, watch: Watch, context: JsonObject) -> Entry:
        if watch.kind == "summary":
            since = self._store.now() - timedelta(days=1)
            told = {
                (line.subject, line.text): str(line)
                for message in messages.latest(self._store, 500)
                if message.notice and message.created_at > since
                for line in message.notice.lines
            }.values()
            context["notices"] = "\n".join(told)[-_SUMMARY_CHARACTERS:]
        text = watch.fields.get("text", _SUMMARY)
        return Entry(
            id=new_id("m"),
            turn=new_id("t"),
            text=text,
            context=context or None,
            automation=watch.id,
            from_outside=watch.is_triggered,
        )


def with_run(watch: Watch, entry: Entry, now: datetime, cause: str) -> Watch:
    return evolve(watch, runs=(Run(entry.turn, entry.id, now, cause), *watch.runs)[:MOST_PER_HOUR])


def _remind(batch: NoticeBatch, watch: Watch, due: str, *, is_last: bool) -> None:
    """The last firing comes again if the reminder is edited while its notice is held."""
    report = Report(
        subject="",
        state="due",
        text=LANGUAGES[watch.language].says.title.format(text=watch.fields["text"]),
        detail=due,
        id=new_id("r") if is_last else str(watch.next_at),
    )
    interest = Interest(
        kind="reminder",
        watches=(watch.id,),
        urgent=watch.urgent,
        channels=watch.channels,
        late=bool(due),
        language=watch.language,
    )
    # The watch is gone after its last firing, so its subject ages out as those of a feed do.
    batch.hear(FED + watch.id if is_last else f"{watch.id}/due", report, interest)
