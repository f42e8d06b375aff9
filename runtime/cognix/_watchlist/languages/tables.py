"""What a language's table holds. Its patterns match text in lower case and without accents."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from datetime import time
from typing import Any

from attrs import frozen

from cognix._model.clock import Calendar

LAST, LAST_WORKING = -1, -2
"""Days of a month, counted from its end."""
WORKING_DAYS, WEEKEND = (0, 1, 2, 3, 4), (5, 6)


def folded(text: str) -> str:
    """Lower case, with no accents, and each character in its place."""
    return "".join(unicodedata.normalize("NFKD", c.casefold())[0] for c in text).replace("’", "'")


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def plain(text: str) -> str:
    return folded(tidy(text))


def numbered(words: str, start: int, step: int = 1) -> dict[str, int]:
    """Commas part the values; spaces part the words for one value."""
    return {w: start + n * step for n, same in enumerate(words.split(",")) for w in same.split()}


@frozen
class Span:
    """A length of time. Months and days keep the hour on the wall, and seconds do not."""

    months: float = 0
    days: float = 0
    seconds: float = 0


SECOND, MINUTE, HOUR = Span(seconds=1), Span(seconds=60), Span(seconds=3600)
DAY, WEEK, FORTNIGHT = Span(days=1), Span(days=7), Span(days=14)
MONTH, QUARTER, YEAR = Span(months=1), Span(months=3), Span(months=12)


@frozen
class Part:
    """A part of the day: the hour that it means alone, and the hours that lie in it."""

    usual: int
    hours: Sequence[int]


DAWN = 6
SMALL_HOURS, MORNING = Part(4, range(DAWN + 1)), Part(9, range(1, 12))
AFTERNOON, EVENING = Part(15, range(12, 20)), Part(19, range(16, 24))
NIGHT = Part(20, (*range(17, 24), *range(DAWN)))


class Row:
    """A pattern, and the slots that it fills besides those that it names.

    In the pattern, `<month>` is a term that fills the slot of its own name, and `<after:span>` is
    one that fills another. `time_grammar` has the terms and the slots.
    """

    def __init__(self, pattern: str, **slots: Any) -> None:
        self.pattern, self.slots = pattern, slots


@frozen(kw_only=True)
class Requests:
    """How a message asks for a reminder. These patterns see accents."""

    polite: str
    opening: str
    to_do: Sequence[str]
    """Words that join the time to a task. The first is the one that Cognix writes."""
    to_know: Sequence[str]
    """Words that join it to a fact, or else start a question. The first starts a clause."""
    joint: str
    """Between two requests."""


@frozen(kw_only=True)
class Doubts:
    """Words in a reminder's text that cast doubt on its time. Patterns are in verbose form."""

    determiners: str
    object_marks: str
    """What follows one of these words is a thing or a person."""
    possessives: str
    """A time that starts with one of these may name a thing: "the agenda of next week"."""
    particles: str
    time_prepositions: str
    place: str
    """Before the name of a place, as "at the" is."""
    calendar: str
    """Names a time in some places, as in "on Sun", and not in others, as in "sun cream"."""
    second_time: str
    """May use `<bare>` (no determiner before it), `<number>` and `<calendar>`."""
    adverb: str
    leads_into_a_time: str
    clause: str
    """Shows that the text states something, so that a time after it may be part of that."""
    booking: str
    """Verbs whose object has an hour of its own: "cancel the meeting at 3pm"."""
    question: str
    early: str
    """Things that people do before dawn."""
    late: str
    """Things that they do in the evening."""


@frozen(kw_only=True)
class Replies:
    """What Cognix says with no model, as `str.format` templates."""

    title: str
    will_remind: str
    took_hour: str
    not_set: str
    switched_off: str
    paused: str
    quiet: str
    make_urgent: str
    held_paused: str
    held_quiet: str
    was_due: str
    # A schedule in words
    once: str
    repeating: str
    until: str
    times_left: str
    last_time: str
    every: str
    units: Mapping[Span, tuple[str, str]]
    cron: Callable[[Sequence[str]], str | None]
    """From its five fields; None leaves it to the cron library, which writes English."""
    # Wordings that have one meaning, and that the grammar reads back
    request: str
    clock: Callable[[time], str]
    date: str
    delay: str
    # Questions
    either: str
    say_which: str
    which_do_you_mean: str
    which_words: str
    two_reminders: str
    when: str
    offer: str
    no_end: str
    only_once: str
    # Refusals
    examples: str
    not_understood: str
    no_such_time: str
    say_time_today: str
    whole_minutes: str
    needs_two: str
    ends_too_soon: str
    has_passed: str


@frozen(kw_only=True, eq=False)
class Language:
    code: str
    common: str
    """Words that tell a text in it from one in another."""
    calendar: Calendar
    numbers: Mapping[str, int]
    ordinals: Mapping[str, int]
    tens_joint: str
    """Between the tens and the ones of a number."""
    weekdays: Mapping[str, int]
    short_weekdays: Mapping[str, int]
    months: Mapping[str, int]
    units: Mapping[str, Span]
    parts: Mapping[str, Part]
    day_words: Sequence[str]
    """Other names of days, by which to know a misspelt one."""
    ordinal_mark: str
    weekday_mark: str
    list_joint: str
    amounts: Sequence[Row]
    clocks: Sequence[Row]
    pieces: Sequence[Row]
    writes_24_hours: bool
    writes_day_first: bool
    """False if its writers differ, so that 3/4 is asked about."""
    requests: Requests
    doubts: Doubts
    says: Replies
