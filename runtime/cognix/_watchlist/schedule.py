"""When a schedule fires. Pure: the time and the zone are given."""

import calendar
import itertools
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import TypeVar

from cronsim import CronSim, CronSimError

from cognix._model.clock import end_of_day, spoken, zone_named
from cognix._model.strict import Invalid
from cognix._store.settings import Settings
from cognix._store.watches import Schedule

from .languages.tables import DAY, HOUR, MINUTE, MONTH, WEEK, YEAR, Language

Day = TypeVar("Day", bound=date)

_DAY = 24 * 60
_MINUTES = ((7 * _DAY, WEEK), (_DAY, DAY), (60, HOUR), (1, MINUTE))
_MONTHS = ((12, YEAR), (1, MONTH))


def zone_of(schedule: Schedule, settings: Settings) -> tzinfo:
    return zone_named(schedule.timezone) if schedule.timezone else settings.zone


def add_months(day: Day, months: int) -> Day:
    """A month too short for that day gives its last."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    last = calendar.monthrange(year, month + 1)[1]
    return day.replace(year=year, month=month + 1, day=min(day.day, last))


def first(schedule: Schedule, now: datetime, zone: tzinfo) -> datetime:
    """Raises `Invalid` for a repeat that is wrong or never fires."""
    if at := schedule.at or following(schedule, now, now, zone):
        return at
    if schedule.until:
        raise Invalid("It ends before its next time. Change `until`.")
    raise Invalid("`cron` names a date that never comes.")


def following(schedule: Schedule, due: datetime, now: datetime, zone: tzinfo) -> datetime | None:
    """The first time after `now`: however many were missed, they fired as one."""
    # In the second pass of a repeated hour, the times of the first pass come up again.
    times = (at.astimezone(UTC) for at in _times(schedule, due, now, zone))
    at = next((at for at in times if at > now), None)
    return None if at and schedule.until and at > schedule.until else at


def _times(schedule: Schedule, due: datetime, now: datetime, zone: tzinfo) -> Iterator[datetime]:
    """Its times, from about `now` on."""
    start, skipped = (schedule.starts, 0) if schedule.starts else (due, 1)
    if minutes := schedule.every_minutes:
        step = timedelta(minutes=minutes)
        counts = itertools.count(max((now - start) // step, skipped))
        start = start if minutes % _DAY else start.astimezone(zone)  # days keep their hour
        return (start + step * n for n in counts)
    if months := schedule.every_months:
        return (add_months(start.astimezone(zone), months * n) for n in itertools.count(skipped))
    if schedule.cron:
        since = max(now, schedule.starts - timedelta(seconds=1)) if schedule.starts else now
        return _cron(schedule.cron, since.astimezone(zone))
    return iter(())


def is_stranded(schedule: Schedule, next_at: datetime, now: datetime, zone: tzinfo) -> bool:
    """Whether two times would pass before `next_at`, as when a wrong clock has been put back.

    One may: a small step back must not repeat what has just fired.
    """
    soon = None if schedule.at else following(schedule, now, now, zone)
    later = soon and following(schedule, soon, soon, zone)
    return bool(later and later < next_at)


def in_words(
    schedule: Schedule,
    next_at: datetime,
    now: datetime,
    zone: tzinfo,
    language: Language,
    fired: int = 0,
) -> str:
    says, names = language.says, language.calendar
    coming = spoken(next_at, zone, now, names)
    if schedule.at:
        return says.once.format(at=coming)
    rhythm = _rhythm(schedule, now, language)
    if schedule.until:
        last = schedule.until.astimezone(zone)
        is_whole_day = schedule.until == end_of_day(last.date(), zone)
        hour = "" if is_whole_day else f"{names.at}{last:%H:%M}"
        rhythm = says.until.format(rhythm=rhythm, day=names.date(last, now.astimezone(zone)) + hour)
    if schedule.times:
        left = schedule.times - fired
        rhythm = (says.times_left if left > 1 else says.last_time).format(rhythm=rhythm, count=left)
    return says.repeating.format(rhythm=rhythm, at=coming)


def _rhythm(schedule: Schedule, now: datetime, language: Language) -> str:
    if schedule.cron:
        words = language.says.cron(schedule.cron.split()) or _cron(schedule.cron, now).explain()
        return f"{words[0].lower()}{words[1:]}"
    total = schedule.every_months or schedule.every_minutes or 0
    sizes = _MONTHS if schedule.every_months else _MINUTES
    count, unit = next((total // size, unit) for size, unit in sizes if not total % size)
    one, many = language.says.units[unit]
    return language.says.every.format(span=one if count == 1 else f"{count} {many}")


def _cron(expression: str, start: datetime) -> CronSim:
    try:
        if len(expression.split()) != 5:
            raise CronSimError("Wrong number of fields")
        return CronSim(expression, start)
    except CronSimError as error:
        raise Invalid(
            f"`cron` is wrong ({str(error).lower()}). It reads minute, hour, day, month and "
            "weekday, as in `30 9 * * 1-5`."
        ) from None
