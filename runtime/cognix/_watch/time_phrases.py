"""Times as people say them, in English and Portuguese. What is not certain is not understood."""

import functools
import re
import unicodedata
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal

from cognix._clock import moment
from cognix._store.watches import Schedule
from cognix._strict import Invalid

EXAMPLES = '"in 20 minutes", "tomorrow at 9", "on 3 March at 14:30" or "every weekday at 8"'
_DEFAULT_TIME = time(9)


def _table(words: str, start: int) -> dict[str, int]:
    """Commas part the values; spaces part the words for one value."""
    return {w: n for n, same in enumerate(words.split(","), start) for w in same.split()}


def _any(words: dict[str, int]) -> str:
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
_NAMED_HOURS = {"noon": 12, "meio-dia": 12, "meio dia": 12, "midnight": 0, "meia-noite": 0}
_PARTS = {"morning": 9, "manha": 9, "afternoon": 15, "tarde": 15, "evening": 19, "night": 20}
_PARTS |= {"noite": 20, "madrugada": 4}
_NIGHTS, _DAWN = ("night", "noite"), 5

_AMOUNT = (
    rf"(\d{{1,7}}(?:[.,]\d\d?)? ?|(?:half an?|meia|{_any(_NUMBERS)}) )({_any(_UNITS)})(?![a-z])"
)
_SPAN = rf"(?P<span>{_AMOUNT}(?:(?: and | e |,? ?){_AMOUNT}){{0,3}})"
_SPELLED_HOUR = re.compile(rf"\b(at|as) ({_any(_NUMBERS)})\b")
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
      | (?P<hour> \d\d? ) (?:[:h.](?P<minute>\d\d))?
        (?: [ ]?(?P<half>[ap])\.?m\.? | (?P<exact>h|[ ]horas?) | [ ]o'?clock )? )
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


def gist(words: str) -> Literal["whole", "day", "clock"] | None:
    """Whether words are a whole time, only a day, only a time of day, or no time at all."""
    if not (found := _match(words)):
        return None
    if found.re not in _orders():
        return "whole"
    if not (found["hour"] or found["named"]):
        return "day"
    return "whole" if found["day"] else "clock"


def understand(words: str, now: datetime, zone: tzinfo) -> Schedule:
    """Raises `Invalid`."""
    if not (found := _match(words)):
        raise Invalid(f"That time is not understood. Say it like {EXAMPLES}.")
    try:
        if found.re is _AFTER:
            return Schedule(at=now + _span(found["span"]))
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
    text = plain(words[:200]).rstrip(",")
    text = _SPELLED_HOUR.sub(lambda hour: f"{hour[1]} {_NUMBERS[hour[2]]}", text)
    text = _BARE_MINUTES.sub(r"\1m", text).replace(
        " e meia", " e 30 m" if "hora" in text else ":30"
    )
    for pattern in (_AFTER, _EVERY, *_orders()):
        if (found := pattern.fullmatch(text)) and (pattern not in _orders() or _is_certain(found)):
            return found
    return None


def _is_certain(found: re.Match[str]) -> bool:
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


def _on_the_wall(found: re.Match[str], now: datetime, zone: tzinfo) -> Schedule:
    today, readings = now.astimezone(zone).date(), _times(found)
    # On another day, "at 3" is the afternoon and "at 8" the morning.
    usual = readings[-1] if readings[0].hour < 7 else readings[0]
    plural = re.search(r"(?<!tue)s\b", found["weekday"] or "")
    if found["working"] or found["weekly"] or plural or found["daily"] not in (None, "this"):
        named = re.findall(_any(_WEEKDAYS), found["weekly"] or found["weekday"] or "")
        weekdays = ",".join(sorted({str((_WEEKDAYS[day] + 1) % 7) for day in named}))
        weekdays = weekdays or ("1-5" if found["working"] else "*")
        return Schedule(cron=f"{usual.minute} {usual.hour} * * {weekdays}")
    days = _days(found, today)
    if found["day"] and usual.hour < _DAWN and (found["named"] or _part(found) in _NIGHTS):
        days = [day + timedelta(days=1) for day in days]  # the night that ends that day
    moments = [
        moment(day, at, zone)
        for day in days
        for at in (readings if day == today or not found["day"] else [usual])
    ]
    if found["offset"] and not (found["hour"] or found["named"]) and moments[-1] <= now:
        raise Invalid("Say at what time today.")
    return Schedule(at=next((at for at in moments if at > now), moments[-1]))


def _part(found: re.Match[str]) -> str | None:
    return found["part"] or ("night" if found["offset"] == "tonight" else None)


def _times(found: re.Match[str]) -> list[time]:
    """What the words can mean, earliest first."""
    part = _part(found)
    if found["named"]:
        return [time(_NAMED_HOURS[found["named"]])]
    if not found["hour"]:
        return [time(_PARTS[part]) if part else _DEFAULT_TIME]
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if not 1 <= hour <= 12:
        if found["half"]:
            raise ValueError
        return [time(hour, minute)]
    early, late = time(hour % 12, minute), time(hour % 12 + 12, minute)
    if found["half"]:
        return [late if found["half"] == "p" else early]
    if part:
        small_hours = part in _NIGHTS and early.hour < _DAWN
        return [late if _PARTS[part] > 12 and not small_hours else early]
    is_literal = found["exact"] or found["hour"].startswith("0") or re.search(r"\dh\d", found[0])
    return [time(hour, minute)] if is_literal else [early, late]


def _days(found: re.Match[str], today: date) -> list[date]:
    """What the words can mean, earliest first."""
    if found["offset"] or found["daily"]:
        return [today + timedelta(days=_OFFSETS.get(found["offset"], 0))]
    if found["iso"]:
        return [date.fromisoformat(found["iso"])]
    if found["weekday"]:
        [name, *_] = re.findall(_any(_WEEKDAYS), found["weekday"])
        ahead = (_WEEKDAYS[name] - today.weekday()) % 7
        if ahead or re.search("next|proxim", found["day"]):
            return [today + timedelta(days=ahead or 7)]
        return [today, today + timedelta(days=7)]
    if found["date"]:
        day, *year = map(int, re.findall(r"\d+", found["date"]))
        month = _MONTHS[re.findall(rf"\b(?:{_any(_MONTHS)})\b", found["date"])[0]]
        is_past = (month, day) < (today.month, today.day)
        return [date(year[0] if year else today.year + is_past, month, day)]
    return [today, today + timedelta(days=1)]
