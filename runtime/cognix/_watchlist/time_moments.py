"""The moment that a phrase names. What has two likely meanings is asked about."""

import calendar
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NoReturn

from attrs import define, evolve

from cognix._model.clock import moment
from cognix._model.strict import Invalid

from . import schedule
from .languages.tables import (
    DAWN,
    LAST_WORKING,
    NIGHT,
    Language,
    Part,
    Span,
)
from .reminder_texts import suggests_other_half
from .time_grammar import DATE_SLOTS, TIME_SLOTS, Clock, Phrase, Said, is_span

_USUAL_TIME = time(9)
_DAYTIME = range(8, 18)
"""An hour with no am or pm is taken as the one in here. Neither 6 nor 7 has one."""
_WRITTEN_HOURS = range(6, 13)
"""Figures on the 24-hour clock that are taken as written. People do write "às 3" for 15:00."""


class AmbiguousTimeError(Invalid):
    """The words name one of several times. Each of `choices` settles that."""

    def __init__(self, choices: Sequence[str], language: Language) -> None:
        either = language.says.either.join(f'"{choice}"' for choice in choices)
        super().__init__(language.says.say_which.format(choices=either))
        self.choices = choices


@define
class Moments:
    """Works out the days and the times of day in one phrase."""

    phrase: Phrase
    now: datetime
    zone: tzinfo
    text: str
    other_hour: time | None = None

    def single(self) -> datetime:
        """Of a phrase that does not repeat."""
        self._only(self.phrase.said, DATE_SLOTS | TIME_SLOTS)
        self._doubt_a_bare_span(self.phrase.said)
        return self._once(self.phrase.said)

    def _once(self, said: Said) -> datetime:
        if said.after and said.slots == {"after"}:
            return self._after(said.after)
        days, is_sure = self._days(said, self._today)
        if said.part is NIGHT and said.offset == 0 and self._local.hour < DAWN:
            days = [self._today - timedelta(days=1), *days]  # the night may have begun yesterday
        at = self._one_time(said, days)
        moments = [self._moment(said, day, at) for day in days]
        coming = [day for day, it in zip(days, moments, strict=True) if it > self.now]
        if len(coming) > 1 and not is_sure:
            self._ask_day(said, coming)
        if not coming and said.offset == 0 and not said.clocks:
            raise Invalid(self.phrase.language.says.say_time_today)
        return moments[days.index(coming[0])] if coming else moments[-1]

    def _after(self, span: Span) -> datetime:
        on_the_wall = self._shifted(self._local, span) if span.months or span.days else self.now
        return on_the_wall.astimezone(UTC) + timedelta(seconds=span.seconds)

    def _shifted(self, local: datetime, span: Span) -> datetime:
        if span.months % 1:
            self._refuse()
        return schedule.add_months(local, int(span.months)) + timedelta(days=span.days)

    def _moment(self, said: Said, day: date, at: time) -> datetime:
        return moment(day + timedelta(days=is_overnight(said, at)), at, self.zone)

    def _doubt_a_bare_span(self, said: Said) -> None:
        """Words such as "2h" are a time of day, and a length of time too."""
        words, language = self.phrase.words, self.phrase.language
        if said.clocks and is_span(words, language) and 0 < int(said.clocks[0].hour) <= 12:
            [at, *_] = readings_of(said.clocks[0], None)
            is_a_habit = at.minute or self._is_as_written(said.clocks[0])
            if at.hour < DAWN or not is_a_habit:
                clock = language.calendar.at.lstrip() + language.says.clock(at)
                self._ask([language.says.delay.format(span=words), clock])

    # Days

    def _days(self, said: Said, today: date) -> tuple[list[date], bool]:
        """The days that it can mean, earliest first, and whether the first to come is meant."""
        if said.shift:
            if said.shift.seconds or not said.slots & DATE_SLOTS - {"shift"}:
                self._refuse()
            days, is_sure = self._days(evolve(said, shift=None), today)
            starts = (datetime.combine(day, time(), self.zone) for day in days)
            return [self._shifted(it, said.shift).date() for it in starts], is_sure
        slots = said.slots & DATE_SLOTS
        if not slots:
            return [today, today + timedelta(days=1)], True
        if slots & {"day", "pair", "nth", "month", "months_ahead", "years_ahead", "names_month"}:
            return self._dates(said, today), True
        if said.after and slots == {"after"} and not (said.after.seconds or said.after.days % 1):
            return [self._shifted(self._local, said.after).date()], True
        if (
            said.after
            and slots == {"after", "weekdays"}
            and said.after == Span(days=said.after.days)
        ):
            # Of a weekday that has passed this week, people differ on which week is meant.
            ahead = said.weekdays[0] - self._today.weekday()
            if said.after.days % 7 or len(said.weekdays) > 1 or ahead < 0:
                self._refuse()
            return [self._today + timedelta(days=said.after.days + ahead)], True
        if said.offset is not None and slots <= {"offset", "weekdays"}:
            return self._agreeing(said, [self._today + timedelta(days=said.offset)]), True
        if said.week is not None and slots <= {"week", "weekdays"} and len(said.weekdays) < 2:
            if not (said.week or said.weekdays):
                self._refuse()
            ahead = 7 * said.week + (said.weekdays or (0,))[0] - self._today.weekday()
            return [self._today + timedelta(days=ahead)], True
        if not said.weekdays or not slots <= {"weekdays", "which"}:
            self._refuse()
        return self._weekday(said, today)

    def _weekday(self, said: Said, today: date) -> tuple[list[date], bool]:
        week = [today + timedelta(days=n) for n in range(8)]
        days = [day for day in week if day.weekday() in said.weekdays]
        if said.which == "any":
            return days, True
        if len(said.weekdays) > 1:
            raise Invalid(self.phrase.language.says.needs_two)
        first, second = days[0], days[0] + timedelta(days=7)
        is_bare = (
            said.clocks and said.piece("clocks").slots.get("is_weak") and said.clocks[0].is_bare
        )
        if is_bare and int(said.clocks[0].hour) in (first.day, second.day):
            self._refuse()  # "Friday 18" may be the 18th
        if said.which in (None, "this"):
            return (days[:1] if said.which else days), False
        if first == today:
            return [second], True
        # People differ on whether "next" is this week's, and nobody calls tomorrow "the coming".
        is_this_week = first.weekday() > today.weekday()
        is_doubtful = is_this_week and (said.which == "next" or first == week[1])
        return ([first, second] if is_doubtful else [first]), False

    def _dates(self, said: Said, today: date) -> list[date]:
        if said.slots & {"after", "offset", "week"} or said.which == "any":
            self._refuse()
        said = self._with_pair_read(said)
        if said.day == 0 or not (said.day or said.nth or said.months_ahead):
            self._refuse()
        first = today.replace(day=1)
        if said.month and said.months_ahead is None:
            year = said.year or (self._today.year + said.years_ahead if said.years_ahead else None)
            years = [year] if year else range(today.year, today.year + 9)
            months = [date(it, said.month, 1) for it in years]
        elif said.month or said.year or said.years_ahead:
            self._refuse()
        elif said.months_ahead is not None:
            months = [schedule.add_months(self._today.replace(day=1), said.months_ahead)]
        elif said.names_month or (said.day and _is_written(said, "day")):
            months = [schedule.add_months(first, n) for n in range(4)]
        else:
            self._refuse()
        days = [day for month in months if (day := day_in(month, said))]
        if not days:
            raise ValueError
        coming = [day for day in days if day >= today] or days[-1:]
        days = coming[:1] if said.month else coming[:2]
        return days if said.nth or not said.weekdays else self._agreeing(said, days[:1])

    def _with_pair_read(self, said: Said) -> Said:
        if not said.pair:
            return said
        (a, b), language = said.pair, self.phrase.language
        orders = [(a, b)] if language.writes_day_first else [*dict.fromkeys([(a, b), (b, a)])]
        orders = [(day, month) for day, month in orders if 1 <= month <= 12]
        if not orders or said.day or said.month:
            raise ValueError
        if len(orders) > 1:
            year = f" {said.year}" if said.year else ""
            self._ask(
                self.phrase.reworded(
                    said.piece("pair").places["pair"], _date_in_words(language, day, month) + year
                )
                for day, month in sorted(orders, key=lambda it: it[::-1])
            )
        return evolve(said, pair=None, day=orders[0][0], month=orders[0][1])

    def _agreeing(self, said: Said, days: list[date]) -> list[date]:
        if said.weekdays and said.weekdays != (days[0].weekday(),):
            raise ValueError
        return days

    def _one_day(self, said: Said, today: date) -> date:
        """Of where a repeat starts or ends."""
        days, is_sure = self._days(said, today)
        if len(days) > 1 and not is_sure:
            self._ask_day(said, days)
        return days[0]

    # Times of day

    def _one_time(self, said: Said, days: Sequence[date] = ()) -> time:
        """`days` are those on which it could fall, if it happens once."""
        if len(said.clocks) > 1:
            raise Invalid(self.phrase.language.says.needs_two)
        if said.keeps_hour:
            self._only(said, said.slots - {"clocks", "part"})
            return self._local.time().replace(microsecond=0, fold=0)
        if not said.clocks:
            return time(said.part.usual) if said.part else _USUAL_TIME
        if not (times := readings_of(said.clocks[0], said.part)):
            raise ValueError
        if len(times) == 1:
            return times[0]
        coming = sorted(
            (it, at)
            for at in times
            for day in days
            if (it := self._moment(said, day, at)) > self.now
        )
        if len({at for _, at in coming}) == 1:  # the other has passed
            return coming[0][1]
        likely, clock = self._likely(said.clocks[0], times), said.clocks[0]
        if coming and not said.slots & DATE_SLOTS and not self._is_as_written(clock):
            likely = likely if likely == coming[0][1] else None  # "at 9", said after lunch
        if likely is None or suggests_other_half(self.text, likely):
            place, words = said.piece("clocks").places["clocks"], self.phrase.language.says.clock
            self._ask(self.phrase.reworded(place, words(at)) for at in times)
        if not self._is_as_written(clock) and likely.hour != 12:
            [self.other_hour] = set(times) - {likely}
        return likely

    def _is_as_written(self, clock: Clock) -> bool:
        return self.phrase.language.writes_24_hours and not clock.is_in_words

    def _likely(self, clock: Clock, times: Sequence[time]) -> time | None:
        hours = _WRITTEN_HOURS if self._is_as_written(clock) else _DAYTIME
        return next((at for at in times if _hour_said(clock, at) in hours), None)

    # Refusals and questions

    def _only(self, said: Said, slots: Iterable[str]) -> None:
        """No word may be left without effect."""
        if said.slots - set(slots):
            self._refuse()

    def _refuse(self) -> NoReturn:
        says = self.phrase.language.says
        raise Invalid(says.not_understood.format(examples=says.examples))

    def _ask(self, choices: Iterable[str]) -> NoReturn:
        raise AmbiguousTimeError(list(choices), self.phrase.language)

    def _ask_day(self, said: Said, days: Sequence[date]) -> NoReturn:
        piece, language = said.piece("weekdays"), self.phrase.language
        if said.shift:
            self._refuse()
        dates = (_date_in_words(language, it.day, it.month, it.weekday()) for it in days)
        self._ask(self.phrase.reworded((piece.start, piece.end), it) for it in dates)

    @property
    def _local(self) -> datetime:
        return self.now.astimezone(self.zone)

    @property
    def _today(self) -> date:
        return self._local.date()


def readings_of(clock: Clock, part: Part | None) -> list[time]:
    """The times of day that it can mean, earliest first; none if it contradicts itself."""
    hour, is_exact = int(clock.hour), clock.is_exact or clock.hour.startswith("0")
    if clock.half:
        hours = [hour % 12 + 12 * (clock.half == "p")] if 1 <= hour <= 12 else []
        hours = [hour] if hour > 12 and clock.half == "p" else hours
    elif clock.is_named or not 1 <= hour <= 12 or (is_exact and not part):
        hours = [hour]
    else:
        hours = [hour % 12, hour % 12 + 12]
    minutes = (
        it * 60 + clock.minute - clock.before for it in hours if not part or it in part.hours
    )
    if clock.minute > 59 or hour > 23:
        return []
    return sorted(time(*divmod(it % 1440, 60)) for it in minutes)


def _hour_said(clock: Clock, at: time) -> int:
    return (at.hour + bool(clock.before)) % 24


def is_overnight(said: Said, at: time) -> bool:
    """Friday's midnight and the small hours of Friday night fall on Saturday."""
    is_night = said.part is NIGHT or any(it.is_named for it in said.clocks)
    return bool(at.hour < DAWN and is_night and said.slots & DATE_SLOTS)


def _is_written(said: Said, slot: str) -> bool:
    """False for what only a word implies, as "the end" does."""
    return any(slot in piece.places for piece in said.pieces)


def day_in(month: date, said: Said) -> date | None:
    length = calendar.monthrange(month.year, month.month)[1]
    days = [month.replace(day=n + 1) for n in range(length)]
    if said.nth:
        days = [day for day in days if (day.weekday(),) == said.weekdays]
    elif said.day == LAST_WORKING:
        return [day for day in days if day.weekday() < 5][-1]
    place = said.nth or said.day or 1
    return days[place - (place > 0)] if days and place <= len(days) else None


def _date_in_words(language: Language, day: int, month: int, weekday: int | None = None) -> str:
    names = language.calendar
    name = "" if weekday is None else names.weekdays[weekday]
    return language.says.date.format(weekday=name, day=day, month=names.months[month - 1]).strip()
