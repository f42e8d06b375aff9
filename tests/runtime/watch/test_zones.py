"""Time zones as people type them."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import pytest

from cognix._model.clock import check_zone, spoken
from cognix._model.strict import Invalid

WINTER = datetime(2030, 1, 15, 12, tzinfo=UTC)


def suggestion(typed):
    with pytest.raises(Invalid) as refusal:
        check_zone(typed)
    return re.findall("`(.+?)`", str(refusal.value))[-1]


@pytest.mark.parametrize(
    ("typed", "hours"),
    [
        ("GMT-3", -3),
        ("UTC−3", -3),
        ("-03:00", -3),
        ("-0300", -3),
        ("(GMT-03:00) Brasília", -3),
        ("etc/gmt-3 ", -3),
        ("BRT", -3),
        ("utc+1", 1),
        ("GMT + 10", 10),
        ("UTC+5:30", 5.5),
        ("+05:45", 5.75),
        ("EST", -5),
        ("Etc/GMT-3", -3),
        ("Etc/GMT+3", 3),
        ("CET", 1),
        ("GMT", 0),
        ("PST8PDT", -8),
        ("sao paulo", -3),
    ],
)
def test_the_suggested_zone_is_a_place_with_the_offset_that_was_meant(typed, hours):
    place = suggestion(typed)

    assert not place.startswith("Etc/")
    assert WINTER.astimezone(ZoneInfo(place)).utcoffset() == timedelta(hours=hours)


@pytest.mark.parametrize("typed", ["IST", "UTC+5.5", "UTC+19", "GMT3", ""])
def test_no_zone_is_suggested_on_a_guess(typed):
    assert suggestion(typed) == "Continent/City"


def test_a_zone_whose_sign_reads_backwards_is_shown_by_its_offset():
    assert spoken(WINTER, ZoneInfo("Etc/GMT-3"), WINTER) == "Tue 15 Jan at 15:00 (UTC+03:00)"


def test_of_all_known_names_only_places_and_utc_are_taken():
    refused = set()
    for name in available_timezones():
        try:
            check_zone(name)
        except Invalid:
            refused.add(name)

    assert {"EET", "MET", "HST", "EST5EDT", "Etc/GMT-14"} <= refused
    assert not refused & {"UTC", "Japan"}
    assert {name.partition("/")[0] for name in refused if "/" in name} == {"Etc"}
