"""The owner's clock: their time zone, their quiet hours, and how a time is said to them."""

import functools
import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from attrs import frozen

from .strict import Invalid

_HOUR = r"(\d\d?)(?:[:.h]?(\d\d))? ?(?:([ap])\.?(?: ?m\.?)?|h(?:r?s|oras)?)?"
_HOURS = re.compile(
    rf"(?:(?:from|between|das?|de) )?{_HOUR} ?(?:[-–—−]|to|until|till|and|[aà]s?|at[eé]) ?{_HOUR}"
)
_NAMED_HOURS = {"midnight": "0:00", "meia-noite": "0:00", "noon": "12pm", "meio-dia": "12:00"}
_OFFSET = re.compile(
    r"(?:^|utc|gmt) ?(?P<sign>[-+−–]) ?(?P<hours>[01]?\d)(?:[:h]?(?P<minutes>[0-5]\d))?(?![\d.,:])",
    re.IGNORECASE,
)
_CONTINENT = r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific)/"
_LARGE_CITIES = (
    "America/Phoenix",
    "America/Mexico_City",
    "America/Bogota",
    "America/Manaus",
    "America/Sao_Paulo",
    "Africa/Lagos",
    "Africa/Johannesburg",
    "Europe/Istanbul",
    "Asia/Dubai",
    "Asia/Kolkata",
    "Asia/Singapore",
    "Asia/Tokyo",
)
"""Suggested for their offsets before any other place."""
_ABBREVIATIONS = {
    "America/Sao_Paulo": "brt brasilia brasília são_paulo",
    "America/New_York": "et est edt est5edt",
    "America/Chicago": "cst6cdt",
    "America/Denver": "mt mst mdt mst7mdt",
    "America/Los_Angeles": "pt pst pdt pst8pdt",
    "Europe/London": "gmt",
    "Europe/Lisbon": "wet",
    "Europe/Paris": "cet cest met",
    "Europe/Athens": "eet eest",
    "Pacific/Honolulu": "hst",
    "Asia/Tokyo": "jst",
}


def zone_named(name: str | None) -> tzinfo:
    """An IANA zone; for None, the machine's."""
    if name is None:
        return _machine_zone()
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Invalid(f"`timezone` is not an IANA time zone. {_zone_hint(name)}") from None


def check_zone(name: str) -> None:
    """Raises `Invalid` unless `name` is the zone that someone who types it means."""
    # IANA also has abbreviations, which may ignore summer time, and `Etc/GMT-3`, which is UTC+3.
    is_abbreviation = name.rpartition("/")[2].upper() in available_timezones()
    if name not in ("UTC", "Etc/UTC") and (is_abbreviation or re.search(r"\d", name)):
        raise Invalid(
            f"`timezone` must name a place, so as to follow its clocks. {_zone_hint(name)}"
        )
    zone_named(name)


def _zone_hint(name: str) -> str:
    wanted = name.strip().replace(" ", "_").lower()
    # The `Etc/GMT-3` zones are never suggested: their sign is the opposite of everyone else's.
    zones = sorted(zone for zone in available_timezones() if not re.search(r"\d", zone))
    if found := _OFFSET.search(name.strip()):
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        fixed = timezone(offset if found["sign"] == "+" else -offset)
        places = (zone for zone in (*_LARGE_CITIES, *zones) if re.match(_CONTINENT, zone))
        if place := next((zone for zone in places if _is_always(ZoneInfo(zone), fixed)), None):
            return f"Name your own city, or `{place}`, which is at {fixed} all year."
    close = [zone for zone, short in _ABBREVIATIONS.items() if wanted in short.split()]
    close += [zone for zone in zones if f"/{zone.lower()}".endswith(f"/{wanted}")]
    return f"Did you mean `{close[0]}`?" if close else "Name your own city, as in `Continent/City`."


def _is_always(zone: tzinfo, fixed: timezone) -> bool:
    months = (datetime.now(UTC) + timedelta(days=30 * n) for n in range(12))
    return all(at.astimezone(zone).utcoffset() == fixed.utcoffset(None) for at in months)


@functools.cache
def _machine_zone() -> tzinfo:
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError, OSError):  # such as TZ=BRT3, which names no zone
        return datetime.now().astimezone().tzinfo or UTC


def moment(day: date, at: time, zone: tzinfo) -> datetime:
    """A time on the owner's wall. One that the clocks repeat is the first of the two; one that
    they skip moves on by as much as they did."""
    return datetime.combine(day, at, zone).astimezone(UTC)


def end_of_day(day: date, zone: tzinfo) -> datetime:
    return moment(day, time(23, 59, 59), zone)


@frozen(kw_only=True)
class Calendar:
    """How a language writes a date."""

    weekdays: tuple[str, ...]
    months: tuple[str, ...]
    day: str
    year: str
    at: str

    def date(self, day: date, today: date) -> str:
        weekday, month = self.weekdays[day.weekday()], self.months[day.month - 1]
        year = "" if day.year == today.year else self.year.format(year=day.year)
        return self.day.format(weekday=weekday, day=day.day, month=month) + year


ENGLISH_CALENDAR = Calendar(
    weekdays=("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    months=("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    day="{weekday} {day} {month}",
    year=" {year}",
    at=" at ",
)


def spoken(at: datetime, zone: tzinfo, now: datetime, names: Calendar = ENGLISH_CALENDAR) -> str:
    """Such as "Fri 25 Dec at 09:00 (Europe/Lisbon)"."""
    local = at.astimezone(zone)
    seconds = f":{local:%S}" if abs(at - now) < timedelta(minutes=2) and local.second else ""
    name = str(zone)
    if name.startswith("Etc/GMT"):  # whose sign reads backwards
        name = str(timezone(local.utcoffset() or timedelta()))
    return f"{names.date(local, now.astimezone(zone))}{names.at}{local:%H:%M}{seconds} ({name})"


def _time(hour: str, minute: str | None, half: str | None) -> time:
    """`half` is the "a" or "p" of a twelve-hour clock."""
    hours, minutes = int(hour), int(minute or 0)
    if half and not 1 <= hours <= 12:
        raise ValueError
    if half:
        hours = hours % 12 + 12 * (half == "p")
    return time() if (hours, minutes) == (24, 0) else time(hours, minutes)


@frozen
class QuietHours:
    start: time
    end: time

    @classmethod
    def parse(cls, text: str) -> Self:
        words = " ".join(text.casefold().split())
        for name, digits in _NAMED_HOURS.items():
            words = words.replace(name, digits)
        try:
            if not (found := _HOURS.fullmatch(words)):
                raise ValueError
            for hour, half, other_half in (found.group(1, 3, 6), found.group(4, 6, 3)):
                if other_half and not half and hour[0] != "0" and int(hour) <= 12:
                    raise ValueError  # "10-7am" may begin at either ten
            hours = cls(_time(*found.group(1, 2, 3)), _time(*found.group(4, 5, 6)))
        except ValueError:
            raise Invalid("`quiet_hours` must read like `22:00-07:00` or `10pm-7am`.") from None
        if hours.start == hours.end:
            raise Invalid("`quiet_hours` must end at another time than they start.")
        return hours

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"

    def end_after(self, now: datetime, zone: tzinfo) -> datetime | None:
        """When the quiet that covers `now` ends; None if it is not quiet."""
        today = now.astimezone(zone).date()
        for day in (today - timedelta(days=1), today):
            last_day = day + timedelta(days=self.end < self.start)
            end = moment(last_day, self.end, zone)
            if moment(day, self.start, zone) <= now < end:
                return end
        return None
