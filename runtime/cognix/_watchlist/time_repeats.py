"""The schedule of a phrase that repeats. One that no schedule can keep exactly is refused."""

import itertools
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from attrs import evolve

from cognix._model.clock import end_of_day, moment
from cognix._model.strict import Invalid
from cognix._store.watches import Schedule

from . import schedule
from .languages.tables import (
    DAWN,
    DAY,
    HOUR,
    LAST,
    LAST_WORKING,
    MONTH,
    WEEK,
    YEAR,
    Span,
)
from .time_grammar import TIME_SLOTS, Said
from .time_moments import Moments, day_in, is_overnight, readings_of

_ENDS = frozenset({"start", "end", "lasts", "times"})
_MOST_COUNTED = 1000


class Repeats(Moments):
    """Works out a phrase's rhythm, its start and its end."""

    def repeat(self) -> Schedule:
        said = self.phrase.said
        every = said.every or (WEEK if said.weekdays else DAY)
        if not every.months and not said.slots & _ENDS:
            said = self._within_its_period(said, every)
        if not (every.months or every.days or every.seconds) or every.seconds % 60:
            raise Invalid(self.phrase.language.says.whole_minutes)
        if every.months:
            repeat = self._monthly(said, every)
        elif every.seconds or every.days % 1:
            repeat = self._hourly(said, int(every.days * 1440 + every.seconds // 60))
        else:
            repeat = self._daily(said, int(every.days))
        return self._ended(said, repeat)

    def _within_its_period(self, said: Said, every: Span) -> Said:
        """The words after "every day", such as "next week", say where it starts and ends."""
        if said.week is not None:
            monday = 7 * said.week - self._today.weekday()
            start, end = Said(offset=max(monday, 0)), Said(offset=monday + 6)
            return evolve(said, week=None, start=start, end=end)
        if said.offset == 0 and every.seconds:
            return evolve(said, offset=None, end=Said(offset=0))
        if said.month and said.month != self._today.month:
            start, end = Said(month=said.month, day=1), Said(month=said.month, day=LAST)
            return evolve(said, month=None, start=start, end=end)
        return said

    def _hourly(self, said: Said, minutes: int) -> Schedule:
        limits = {"weekdays", "recurs", "excepted", "opens", "closes", "on_the_hour"}
        self._only(said, {"every", *limits, *_ENDS})
        if not said.slots & limits:
            starts = self._once(said.start) if said.start else None
            return Schedule(every_minutes=minutes, starts=starts)
        opens, closes = self._window(said)
        is_whole_day = not said.opens
        if minutes % 60 == 0 and not (is_whole_day and 1440 % minutes):
            last = closes.hour - (closes.minute < opens.minute)
            hours, marks = _listed(range(opens.hour, last + 1, minutes // 60)), str(opens.minute)
        elif 60 % minutes == 0 and not opens.minute and (is_whole_day or not closes.minute):
            hours = f"{opens.hour}-{closes.hour - (not is_whole_day)}"
            marks = _listed(range(0, 60, minutes))
        else:
            self._refuse()
        hours = "*" if is_whole_day and minutes <= HOUR.seconds / 60 else hours
        return self._cron(said, f"{marks} {hours} * * {self._weekdays(said)}")

    def _window(self, said: Said) -> tuple[time, time]:
        if not (said.opens and said.closes):
            return time(0), time(23, 59)
        pairs = [
            (opens, closes)
            for opens in readings_of(said.opens, None)
            for closes in readings_of(said.closes, None)
            if opens.hour >= DAWN or len(readings_of(said.opens, None)) == 1
            if opens < closes
        ]
        if self._is_as_written(said.opens):
            pairs = [it for it in pairs if it[0].hour == int(said.opens.hour)][:1]
        if len(pairs) != 1:
            self._refuse()
        return pairs[0]

    def _daily(self, said: Said, days: int) -> Schedule:
        self._only(
            said, {"every", "recurs", "weekdays", "excepted", "per_day", *TIME_SLOTS, *_ENDS}
        )
        if said.per_day is not None and said.per_day != len(said.clocks):
            self._refuse()
        if said.start and said.start.slots & TIME_SLOTS:  # "every day starting tomorrow at 8"
            self._only(said, said.slots - TIME_SLOTS)
            said = evolve(said, clocks=said.start.clocks, part=said.start.part)
            said = evolve(said, pieces=(*said.pieces, *(said.start or said).pieces))
        if days > 1 and said.slots <= {"every", *_ENDS} - {"start"}:
            return Schedule(every_minutes=days * 1440)
        times = self._all_times(said)
        if days == 1 or (days == 7 and said.weekdays):
            weekdays = self._weekdays(said, later=is_overnight(said, times[0]))
            hours = _listed(at.hour for at in times)
            return self._cron(said, f"{times[0].minute} {hours} * * {weekdays}")
        if said.excepted or (said.weekdays and days % 7):
            self._refuse()
        if len(times) > 1 or len(said.weekdays) > 1:
            raise Invalid(self.phrase.language.says.needs_two)
        first = self._start_day(said)
        dates = (first + timedelta(days=n) for n in itertools.count(0, 7 if days == 7 else 1))
        if said.weekdays:
            dates = (first + timedelta(days=n) for n in itertools.count())
            dates = (day for day in dates if day.weekday() in said.weekdays)
        moments = (self._moment(said, day, times[0]) for day in dates)
        starts = next(it for it in moments if it > self.now)
        return Schedule(every_minutes=days * 1440, starts=starts)

    def _monthly(self, said: Said, every: Span) -> Schedule:
        dates = {"day", "second_day", "nth", "weekdays", "names_month"}
        dates |= {"month", "pair"} if every == YEAR else set()
        self._only(said, {"every", *dates, *TIME_SLOTS, *_ENDS})
        if every.days or every.seconds or every.months % 1 or bool(said.nth) != bool(said.weekdays):
            self._refuse()
        months, said = int(every.months), self._with_pair_read(said)
        if 0 in (said.day, said.second_day):
            raise ValueError
        if said.slots <= {"every", *_ENDS} - {"start"}:
            return Schedule(every_months=months, starts=self.now)
        at, first = self._one_time(said), self._start_day(said)
        if is_overnight(said, at) or (said.month and not (said.day or said.nth)):
            self._refuse()
        day = said.day or first.day
        if every == MONTH or said.month:
            when = f"{at.minute} {at.hour} {{}} {said.month or '*'} {{}}"
            if said.nth:
                place = "L" if said.nth == LAST else f"#{said.nth}"
                return self._cron(said, when.format("*", f"{self._weekdays(said)}{place}"))
            if said.month and day > 0:
                date(2000, said.month, day)  # a leap year
            numbers = filter(None, (day, said.second_day))
            names = [{LAST: "L", 31: "L", LAST_WORKING: "LW"}.get(it, str(it)) for it in numbers]
            if said.month or not {"29", "30"} & {*names}:  # cron would skip February
                return self._cron(said, when.format(",".join(names), "*"))
        if said.nth or said.second_day or not 1 <= day <= 31 or (months >= 12 and said.day):
            self._refuse()
        if months == 1 and not said.start:  # January has every day, and a short month its last
            return Schedule(every_months=1, starts=moment(date(first.year, 1, day), at, self.zone))
        series = (schedule.add_months(first.replace(day=1), n) for n in range(4))
        days = (it for month in series if (it := day_in(month, Said(day=day))) and it >= first)
        starts = (start for it in days if (start := moment(it, at, self.zone)) > self.now)
        return Schedule(every_months=months, starts=next(starts))

    def _weekdays(self, said: Said, *, later: bool = False) -> str:
        days = set(said.weekdays or range(7)) - set(said.excepted)
        if not days:
            self._refuse()
        listed = _listed(sorted((day + 1 + later) % 7 for day in days))
        return {"0,1,2,3,4,5,6": "*", "1,2,3,4,5": "1-5"}.get(listed, listed)

    def _cron(self, said: Said, cron: str) -> Schedule:
        is_hourly = said.every and said.every.seconds
        if said.start and said.start.slots & TIME_SLOTS and (is_hourly or not said.clocks):
            self._refuse()
        starts = moment(self._start_day(said), time(), self.zone) if said.start else None
        return Schedule(cron=cron, starts=starts)

    def _start_day(self, said: Said) -> date:
        if not (start := said.start):
            return self._today
        if start.slots == {"month"}:
            start = evolve(start, day=1)
        return self._one_day(start, self._today)

    def _ended(self, said: Said, repeat: Schedule) -> Schedule:
        first = schedule.first(repeat, self.now, self.zone)
        until = None
        if (said.end and said.lasts) or said.times == 0:
            self._refuse()
        if said.lasts:
            until = self._last_within(repeat, first, said.lasts)
        elif said.end and said.end.slots & TIME_SLOTS:
            if not (said.every and said.every.seconds):
                self._refuse()
            until = self._once(said.end)
        elif said.end:
            until = end_of_day(self._one_day(said.end, self._start_day(said)), self.zone)
        if until and (until < first or (said.lasts and until == first)):
            raise Invalid(self.phrase.language.says.ends_too_soon)
        return evolve(repeat, until=until, times=said.times)

    def _last_within(self, repeat: Schedule, first: datetime, span: Span) -> datetime:
        """So "every day for 5 days" is five times, whether or not today's has passed."""
        end = self._shifted(first.astimezone(self.zone), span).astimezone(UTC)
        end, last = end + timedelta(seconds=span.seconds), first
        for _ in range(_MOST_COUNTED):
            following = schedule.following(repeat, last, last, self.zone)
            if not following or following >= end:
                return last
            last = following
        return end - timedelta(minutes=1)

    def _all_times(self, said: Said) -> list[time]:
        """Of a repeat, which may have several in a day."""
        if len(said.clocks) < 2:
            return [self._one_time(said)]
        times = []
        for clock in said.clocks:
            readings = readings_of(clock, said.part)
            if len(readings) > 1 and self._is_as_written(clock):
                readings = [at for at in readings if at == self._likely(clock, readings)]
            if len(readings) != 1 or readings[0] in times:
                self._refuse()
            times += readings
        if len({(at.minute, is_overnight(said, at)) for at in times}) > 1:
            raise Invalid(self.phrase.language.says.needs_two)
        return sorted(times)


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))
