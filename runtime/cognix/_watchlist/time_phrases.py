"""Times as people say them, in English and Portuguese. What is not certain is not understood."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from cognix._model.clock import moment
from cognix._model.strict import Invalid
from cognix._store.watches import Schedule

EXAMPLES = '"in 20 minutes", "tomorrow at 9am", "on 3 March at 14:30" or "every weekday at 8am"'
_DEFAULT_TIME = time(9)


class AmbiguousTimeError(Invalid):
    """The words name one of several times. Each of `choices` says one of them beyond doubt."""

    def __init__(self, choices: list[str]) -> None:
        either = " or ".join(f'"{choice}"' for choice in choices)
        super().__init__(f"That could be two different times. Say which: {either}.")
        self.choices = choices


def _table(words: str, start: int) -> dict[str, int]:
    """Commas part the values; spaces part the words for one value."""
    return {w: n for n, same in enumerate(words.split(","), start) for w in same.split()}


def _any(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_NUMBERS = _table(
    "a an one um uma, two dois duas, three tres, four quatro, five cinco, six seis, seven sete,"
    "eight oito, nine nove, ten dez, eleven onze, twelve doze",
    1,
) | {"fifteen": 15, "quinze": 15, "twenty": 20, "vinte": 20, "thirty": 30, "trinta": 30}
_UNITS = {
    word: seconds
    for seconds, words in {
        1: "s sec secs second seconds seg segundo segundos",
        60: "m min mins minute minutes minuto minutos",
        3600: "h hr hrs hour hours hora horas",
        86400: "d day days dia dias",
        604800: "week weeks semana semanas",
    }.items()
    for word in words.split()
}
_WEEKDAYS = _table(
    "monday mon segunda, tuesday tue terca, wednesday wed quarta, thursday thu quinta,"
    "friday fri sexta, saturday sabado, sunday domingo",
    0,
)
_MONTHS = _table(
    "january jan janeiro, february feb fevereiro, march mar marco, april apr abril, may maio,"
    "june jun junho, july jul julho, august aug agosto, september sep sept setembro,"
    "october oct outubro, november nov novembro, december dec dezembro",
    1,
)
_OFFSETS = {"today": 0, "tonight": 0, "hoje": 0, "tomorrow": 1, "amanha": 1}
_OFFSETS |= {"the day after tomorrow": 2, "day after tomorrow": 2, "depois de amanha": 2}
DAY_NAMES = [name for name in (*_WEEKDAYS, *_MONTHS, *_OFFSETS, "weekend") if name.isalpha()]
_NAMED_HOURS = {"noon": 12, "meio-dia": 12, "meio dia": 12, "midnight": 0, "meia-noite": 0}
_NIGHTS, _DAWN = ("night", "noite"), 6
_PARTS = {
    word: (usual, hours)
    for words, usual, hours in (
        (("madrugada",), 4, range(7)),
        (("morning", "manha"), 9, range(1, 12)),
        (("afternoon", "tarde"), 15, range(12, 20)),
        (("evening",), 19, range(16, 24)),
        (_NIGHTS, 20, (*range(17, 24), *range(_DAWN))),
    )
    for word in words
}
"""For each part of the day: the hour that it means alone, and the hours that lie in it."""
_HOUR_WORDS = {word: n for word, n in _NUMBERS.items() if word not in ("a", "an", "um")}
_PORTUGUESE = re.compile(
    r"\b(?:as?|de|dias?|hoje|amanha|(?:segunda|terca|quarta|quinta|sexta|sabado|domingo)s?)\b(?!\.)"
)

_AMOUNT = (
    rf"(\d{{1,7}}(?:[.,]\d\d?)? ?|(?:half an?|meia|{_any(_NUMBERS)}) )({_any(_UNITS)})(?![a-z])"
)
_SPAN = rf"(?P<span>{_AMOUNT}(?:(?: and | e |,? ?){_AMOUNT}){{0,3}})"
_BARE_MINUTES = re.compile(r"^((?:in|em|daqui a|daqui) \d+h\d\d)$")
_AFTER = re.compile(rf"(?:in|em|daqui a|daqui|dentro de) {_SPAN}(?: from now)?")
_EVERY = re.compile(rf"(?:every|a cada) (?:{_SPAN}|(?P<unit>minute|hour|minuto|hora))|hourly")
_WEEKDAY = rf"(?:{_any(_WEEKDAYS)})s?(?:-feiras?)?"
_DAY = rf"""(?P<day>
      (?P<offset> {_any(_OFFSETS).replace(" ", "[ ]")} )
    | (?:(?:on|next|this|on[ ]next|n[ao]s?|ao?s|n[ao][ ]proxim[ao])[ ])? (?P<weekday> {_WEEKDAY} )
    | (?:(?:on|em)[ ])? (?P<iso> \d{{4}}-\d\d-\d\d )
    | (?:(?:on|on[ ]the|em|dia|no[ ]dia)[ ])? (?P<date>
        (?: \d\d?(?:st|nd|rd|th)? [ ](?:of[ ]|de[ ])? (?:{_any(_MONTHS)})
          | (?:{_any(_MONTHS)}) [ ] \d\d?(?:st|nd|rd|th)? ) (?:,?[ ](?:de[ ])?\d{{4}})? )
    | (?P<daily> every[ ]day | each[ ]day | daily | every | this
      | toda | todo[ ]dia | todos[ ]os[ ]dias )
    | (?P<working> (?:every|on)[ ]weekdays? | todo[ ]dia[ ]util | n?os[ ]dias[ ]uteis )
    | (?:every|each|tod[ao]|tod[ao]s[ ][ao]s)[ ]
      (?P<weekly> {_WEEKDAY} (?:(?:,[ ]|[ ]and[ ]|[ ]e[ ]){_WEEKDAY}){{0,6}} )
)"""
_PART = rf"(?:(?:in[ ]the|at|d[ae]|a)[ ])?(?P<part>{_any(_PARTS)})"
_TIME = rf"""(?:
    (?:(?P<at>at|as|a|ao)[ ])? (?:
        (?P<named> {_any(_NAMED_HOURS).replace(" ", "[ ]")} )
      | (?P<clock> (?P<hour> \d\d? | {_any(_HOUR_WORDS)} ) (?:(?P<mark>[:h.])(?P<minute>\d\d))?
        (?: [ ]?(?P<half>[ap])\.?m\.? | (?P<exact>h|[ ]horas?) | [ ]o'?clock )? ) )
)"""


@functools.cache  # compiling them takes long enough to show in the service's start-up
def _orders() -> list[re.Pattern[str]]:
    orders = (
        rf"{_DAY} (?:[ ]{_PART})? (?:,?[ ]{_TIME})?",
        rf"(?:{_DAY},?[ ])? {_TIME} (?:[ ]{_PART})?",
        rf"{_TIME} ,?[ ] {_DAY} (?:[ ]{_PART})?",
        rf"{_TIME} [ ]{_PART} ,?[ ] {_DAY}",
    )
    return [re.compile(order, re.VERBOSE) for order in orders]


def plain(words: str) -> str:
    """Lower case, with no accents."""
    letters = unicodedata.normalize("NFKD", words.casefold())
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def is_time(words: str) -> bool:
    """Whether the words have the form of a time, though perhaps of one that is ambiguous."""
    return _match(words) is not None


def is_certain(words: str) -> bool:
    """Whether the words are a time with neither a doubtful hour nor a doubtful "next Friday"."""
    found = _match(words)
    if found and found.re in _orders():
        return len(_times(found)) == 1 and not _says_next(found)
    return found is not None


def is_complete(words: str) -> bool:
    """Whether the words name one moment, and leave no day, hour or last repeat to be said."""
    found = _match(words)
    if not found or found.re is _EVERY:
        return False
    if found.re is _AFTER:
        return not _is_in_days(found["span"])
    return bool(found["day"] and (found["hour"] or found["named"]) and not _repeats_on(found))


def on_the_day_of(words: str, earlier: str) -> str:
    """The time, with the day of the `earlier` one if it names none itself."""
    own, other = _match(words), _match(earlier)
    if own and other and own.re in _orders() and not own["day"] and other.groupdict().get("day"):
        part = f" {other['part']}" if other["daily"] in ("every", "this", "toda") else ""
        return f"{other['day']}{part} {words}"
    return words


def stands_out(words: str) -> bool:
    """Whether a time is surely one even at the end of a sentence.

    These are not: "Python 3.12", "sell at 15", "estudar 2 horas", "pagar as duas", "Black Friday".
    """
    found = _match(words)
    if not found or found.re not in _orders():
        return found is not None
    if not found["hour"]:
        return found[0] != found["weekday"]
    if found["half"] or _part(found) or (found["at"] and found["mark"] in (":", "h")):
        return True
    if found["day"]:
        return bool(found["at"] or (found.start("day") == 0 and found["mark"] in (":", "h")))
    return "à" in words.casefold() or (found["at"] == "as" and found["exact"] == "h")


def understand(words: str, now: datetime, zone: tzinfo) -> Schedule:
    """Raises `Invalid`, which is an `AmbiguousTimeError` if the words have two readings."""
    if not (found := _match(words)):
        raise Invalid(f"That time is not understood. Say it like {EXAMPLES}.")
    try:
        if found.re is _AFTER:
            return Schedule(at=_after(found["span"], now, zone))
        if found.re is _EVERY:
            seconds = _span(found["span"] or f"1 {found['unit'] or 'hour'}").total_seconds()
            if seconds % 60 or not seconds:
                raise Invalid("It can repeat only in whole minutes.")
            return Schedule(every_minutes=int(seconds // 60))
        return _on_the_wall(found, now, zone)
    except Invalid:
        raise
    except (ValueError, OverflowError):
        raise Invalid("There is no such date or time.") from None


def _match(words: str) -> re.Match[str] | None:
    if len(text := plain(words).rstrip(",")) > 200:
        return None
    text = _BARE_MINUTES.sub(r"\1m", text).replace(
        " e meia", " e 30 m" if "hora" in text else ":30"
    )
    for pattern in (_AFTER, _EVERY, *_orders()):
        if (found := pattern.fullmatch(text)) and (pattern not in _orders() or _is_whole(found)):
            return found
    return None


def _is_whole(found: re.Match[str]) -> bool:
    if found["daily"] in ("every", "this", "toda") and not found["part"]:
        return False
    marks = (found[name] for name in ("at", "minute", "half", "exact"))
    return not found["hour"] or any(marks)  # a bare number may belong to the text


def _span(text: str) -> timedelta:
    seconds = 0.0
    for amount, unit in re.findall(_AMOUNT, text):
        amount = amount.strip().replace(",", ".")
        half = amount.startswith(("half", "meia"))
        seconds += (0.5 if half else _NUMBERS.get(amount) or float(amount)) * _UNITS[unit]
    return timedelta(seconds=seconds)


def _after(span: str, now: datetime, zone: tzinfo) -> datetime:
    """Days and weeks keep the hour on the wall when the clocks change. Hours do not."""
    return ((now.astimezone(zone) if _is_in_days(span) else now) + _span(span)).astimezone(UTC)


def _is_in_days(span: str) -> bool:
    return any(_UNITS[unit] >= _UNITS["day"] for _, unit in re.findall(_AMOUNT, span))


def _on_the_wall(found: re.Match[str], now: datetime, zone: tzinfo) -> Schedule:
    local, at = now.astimezone(zone), _one_time(found)
    # Friday's midnight and the small hours of Friday night fall on Saturday.
    overnight = bool(found["day"] and at.hour < _DAWN)
    overnight &= bool(found["named"] or _part(found) in _NIGHTS)
    if weekdays := _repeats_on(found):
        numbers = sorted({(day + 1 + overnight) % 7 for day in weekdays})
        listed = ",".join(map(str, numbers))
        listed = {"0,1,2,3,4,5,6": "*", "1,2,3,4,5": "1-5"}.get(listed, listed)
        return Schedule(cron=f"{at.minute} {at.hour} * * {listed}")
    days = _days(found, local.date())
    if overnight and found["offset"] == "tonight":  # the night may have begun yesterday
        days.insert(0, local.date() - timedelta(days=1))
    moments = {day: moment(day + timedelta(days=overnight), at, zone) for day in days}
    coming = [day for day in days if moments[day] > now]
    if found["weekday"] and len(coming) > 1:
        dates = (f"on {day.day} {day:%B}" for day in coming)
        raise AmbiguousTimeError([_reworded(found, "day", words) for words in dates])
    if not coming and found["offset"] and not (found["hour"] or found["named"]):
        raise Invalid("Say at what time today.")
    return Schedule(at=moments[coming[0] if coming else days[-1]])


def _reworded(found: re.Match[str], group: str, words: str) -> str:
    return f"{found.string[: found.start(group)]}{words}{found.string[found.end(group) :]}"


def _part(found: re.Match[str]) -> str | None:
    return found["part"] or ("night" if found["offset"] == "tonight" else None)


def _says_next(found: re.Match[str]) -> bool:
    return bool(found["weekday"] and re.search("next|proxim", found["day"]))


def _one_time(found: re.Match[str]) -> time:
    if not (times := _times(found)):
        raise Invalid("There is no such date or time.")
    if len(times) == 1:
        return times[0]
    if _PORTUGUESE.search(found.string):
        clocks = [f"{at:%Hh%M}" for at in times]
    else:
        hour = f"{times[0].hour or 12}:{times[0]:%M}".removesuffix(":00")
        clocks = [f"{hour}am", f"{hour}pm"]
    raise AmbiguousTimeError([_reworded(found, "clock", clock) for clock in clocks])


def _times(found: re.Match[str]) -> list[time]:
    """The times of day that the words can mean, earliest first; none if they contradict."""
    part = _part(found)
    if not (found["hour"] or found["named"]):
        return [time(_PARTS[part][0]) if part else _DEFAULT_TIME]
    possible, minute = _PARTS[part][1] if part else range(24), int(found["minute"] or 0)
    return [time(hour, minute) for hour in _hours(found) if hour in possible and minute < 60]


def _hours(found: re.Match[str]) -> list[int]:
    if found["named"]:
        return [_NAMED_HOURS[found["named"]]]
    hour = _HOUR_WORDS.get(found["hour"]) or int(found["hour"])
    if not 1 <= hour <= 12:
        return [] if found["half"] else [hour]
    if found["half"]:
        return [hour % 12 + (12 if found["half"] == "p" else 0)]
    if _is_on_the_24_hour_clock(found) and not _part(found):
        return [hour]
    return [hour % 12, hour % 12 + 12]


def _is_on_the_24_hour_clock(found: re.Match[str]) -> bool:
    """Digits are in Portuguese, and in "06:30", "6h30" and "2030-01-31 10:00". Words never are."""
    hour = found["hour"]
    return hour.isdigit() and bool(
        hour.startswith("0")
        or found["exact"]
        or found["mark"] == "h"
        or (found["iso"] and found["minute"] and len(hour) == 2)
        or _PORTUGUESE.search(found.string)
    )


def _repeats_on(found: re.Match[str]) -> list[int]:
    """The weekdays on which it repeats, from Monday as 0; none if it happens once."""
    if found["working"]:
        return list(range(5))
    if found["daily"] not in (None, "this"):
        return list(range(7))
    is_plural = re.search(r"(?:day|[ao])s\b", found["weekday"] or "")
    names = found["weekday"] if is_plural else found["weekly"] or ""
    return [_WEEKDAYS[name] for name in re.findall(_any(_WEEKDAYS), names)]


def _days(found: re.Match[str], today: date) -> list[date]:
    """The days that the words can mean, earliest first."""
    if found["offset"] or found["daily"]:
        return [today + timedelta(days=_OFFSETS.get(found["offset"], 0))]
    if found["iso"]:
        return [date.fromisoformat(found["iso"])]
    if found["weekday"]:
        [name, *_] = re.findall(_any(_WEEKDAYS), found["weekday"])
        ahead = (_WEEKDAYS[name] - today.weekday()) % 7
        first, second = today + timedelta(days=ahead), today + timedelta(days=ahead + 7)
        if not _says_next(found):
            return [first] if ahead or found["day"].startswith("this") else [first, second]
        if _WEEKDAYS[name] > today.weekday():  # people differ on whether it is this week's
            return [first, second]
        return [first if ahead else second]
    if found["date"]:
        day, *year = map(int, re.findall(r"\d+", found["date"]))
        month = _MONTHS[re.findall(rf"\b(?:{_any(_MONTHS)})\b", found["date"])[0]]
        is_past = (month, day) < (today.month, today.day)
        return [date(year[0] if year else today.year + is_past, month, day)]
    return [today, today + timedelta(days=1)]
