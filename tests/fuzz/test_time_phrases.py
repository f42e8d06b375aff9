from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from hypothesis import strategies as st

from cognix._model.strict import Invalid
from cognix._watchlist import schedule
from cognix._watchlist.reminder_phrases import is_understood, understand_request
from cognix._watchlist.time_phrases import understand
from tests.support.fuzzing import fuzz, texts

ZONES = st.sampled_from(["UTC", "America/New_York", "Australia/Lord_Howe", "Pacific/Kiritimati"])
NOW = st.datetimes(datetime(2027, 1, 1), datetime(2029, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
MONTHS = "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"
WORDS = """
    in em daqui every cada at às on the next today tonight tomorrow amanhã monday sextas weekday day
    noon meia-noite morning noite da de e and half an meia hora hours minutes s week march fevereiro
    0 1 9 12 29 31st 9999999 1.5 9:30 24:00 9h 9pm 2027-02-30 9999-12-31 0001-01-01 0000 9999 to
    until até for por month mês todo dia last other 25/12 times from starting end of year weekend
"""
PHRASES = texts(*(f"{word} " for word in WORDS.split()), most=5)


@st.composite
def spellings(draw):
    """A moment in the coming year, and one of the ways to say it."""
    now, zone, ahead = draw(NOW), ZoneInfo(draw(ZONES)), draw(st.just(1) | st.integers(1, 360))
    day = now.astimezone(zone).date() + timedelta(ahead)
    clock = time(draw(st.integers(5, 23)), draw(st.integers(0, 59)))
    days = [f"on {day}", f"on {day.day} {day:%B}", f"{day:%b} {day.day}, {day.year}"]
    days += [f"dia {day.day} de {MONTHS.split()[day.month - 1]}"]
    days += ["tomorrow", "amanhã"] * (ahead == 1) + [f"on {day:%A}"] * (ahead < 7)
    half = f"{clock.hour % 12 or 12}:{clock:%M}{'pm' if clock.hour > 11 else ' a.m.'}"
    clocks = [f"at {half}", f"às {clock.hour}h{clock:%M}"]
    parts = draw(st.permutations([draw(st.sampled_from(days)), draw(st.sampled_from(clocks))]))
    case = draw(st.sampled_from([str, str.upper, str.title]))
    words = case(draw(st.sampled_from([" ", ", ", "  ", "\u00a0"])).join(parts))
    return words, now, zone, datetime.combine(day, clock, zone)


@fuzz(100, spellings())
def test_every_spelling_of_a_moment_gives_that_moment(example):
    words, now, zone, meant = example
    reading = understand_request(f"Remind me {words} to water the plants", now, zone)

    assert (reading.understood(now, zone).schedule.at, reading.text) == (meant, "water the plants")


@fuzz(150, st.tuples(PHRASES, NOW, ZONES.map(ZoneInfo)))
def test_any_phrase_gives_a_time_or_is_refused(example):
    words, now, zone = example
    try:
        understood = understand(words, now, zone).schedule
    except Invalid:
        return

    assert understood.at or schedule.first(understood, now, zone) > now


@fuzz(100, st.tuples(PHRASES, PHRASES))
def test_a_reminder_loses_no_word_of_its_request(example):
    before, after = example

    message, now = f"remind me {before} to call {after}", datetime(2030, 1, 15, tzinfo=UTC)
    if is_understood(message, now, UTC):
        reading = understand_request(message, now, UTC)
        parts = reading.when, reading.text
        said = f"{before} to call {after}".rstrip().rstrip(".!?").split()
        assert sorted([*" ".join(parts).split(), "to"]) == sorted(said)
