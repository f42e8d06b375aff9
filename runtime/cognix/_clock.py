"""The owner's clock: their time zone, their quiet hours, and how a time is said to them."""

import functools
import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from attrs import frozen

from cognix._strict import Invalid

_HOURS = re.compile(r"\s*(\d\d?)(?::(\d\d))?\s*(?:[-–—]|to)\s*(\d\d?)(?::(\d\d))?\s*")


def zone_named(name: str | None) -> tzinfo:
    """An IANA zone; for None, the machine's."""
    if name is None:
        return _machine_zone()
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        wanted = name.strip().replace(" ", "_").lower()
        close = [z for z in sorted(available_timezones()) if f"/{z.lower()}".endswith(f"/{wanted}")]
        hint = f"Did you mean `{close[0]}`?" if close else "It reads like `America/Sao_Paulo`."
        raise Invalid(f"`timezone` is not an IANA time zone. {hint}") from None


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


def spoken(at: datetime, zone: tzinfo, now: datetime) -> str:
    """Such as "Fri 25 Dec at 09:00 (Europe/Lisbon)"."""
    local = at.astimezone(zone)
    year = "" if local.year == now.astimezone(zone).year else f" {local.year}"
    seconds = f":{local:%S}" if abs(at - now) < timedelta(minutes=2) and local.second else ""
    return f"{local:%a} {local.day} {local:%b}{year} at {local:%H:%M}{seconds} ({zone})"


@frozen
class QuietHours:
    start: time
    end: time

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            if not (found := _HOURS.fullmatch(text)):
                raise ValueError
            h1, m1, h2, m2 = (int(number or 0) for number in found.groups())
            hours = cls(time(h1, m1), time(0 if (h2, m2) == (24, 0) else h2, m2))
        except ValueError:
            raise Invalid("`quiet_hours` must read like `22:00-07:00`, or be null.") from None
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
