"""When a schedule fires. Pure: the time and the zone are given."""

import itertools
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim, CronSimError

from cognix._model.clock import spoken, zone_named
from cognix._model.strict import Invalid
from cognix._store.settings import Settings
from cognix._store.watches import Schedule

_DAY = 24 * 60
_UNITS = ((7 * _DAY, "week"), (_DAY, "day"), (60, "hour"), (1, "minute"))


def zone_of(schedule: Schedule, settings: Settings) -> tzinfo:
    return zone_named(schedule.timezone) if schedule.timezone else settings.zone


def first(schedule: Schedule, now: datetime, zone: tzinfo) -> datetime:
    """Raises `Invalid` for a `cron` that is wrong or never fires."""
    if at := schedule.at or following(schedule, now, now, zone):
        return at
    raise Invalid("`cron` names a date that never comes.")


def following(schedule: Schedule, due: datetime, now: datetime, zone: tzinfo) -> datetime | None:
    """The first time after `now`: however many were missed, they fired as one."""
    if schedule.every_minutes:
        step = timedelta(minutes=schedule.every_minutes)
        start = (
            due if schedule.every_minutes % _DAY else due.astimezone(zone)
        )  # days keep their hour
        times = (start + step * n for n in itertools.count(max((now - due) // step, 1)))
        return next(at.astimezone(UTC) for at in times if at.astimezone(UTC) > now)
    if schedule.cron:
        # In the second pass of a repeated hour, the times of the first pass come up again.
        coming = (at.astimezone(UTC) for at in _cron(schedule.cron, now.astimezone(zone)))
        return next((at for at in coming if at > now), None)
    return None


def is_stranded(schedule: Schedule, next_at: datetime, now: datetime, zone: tzinfo) -> bool:
    """Whether two times would pass before `next_at`, as when a wrong clock has been put back.

    One may: a small step back must not repeat what has just fired.
    """
    soon = None if schedule.at else following(schedule, now, now, zone)
    later = soon and following(schedule, soon, soon, zone)
    return bool(later and later < next_at)


def in_words(schedule: Schedule, next_at: datetime, now: datetime, zone: tzinfo) -> str:
    coming = spoken(next_at, zone, now)
    if schedule.cron:
        rhythm = _cron(schedule.cron, now).explain()
        return f"{rhythm[0].lower()}{rhythm[1:]}, next on {coming}"
    if minutes := schedule.every_minutes:
        count, unit = next((minutes // size, name) for size, name in _UNITS if not minutes % size)
        return f"every {unit if count == 1 else f'{count} {unit}s'}, next on {coming}"
    return f"on {coming}"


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
