"""Quiet hours, as people write them."""

import pytest

from cognix._model.clock import QuietHours
from cognix._model.strict import Invalid


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("10pm-7am", "22:00-07:00"),
        ("22h-7h", "22:00-07:00"),
        ("22 to 7", "22:00-07:00"),
        ("From 10:30 P.M. until 6.15 a.m.", "22:30-06:15"),
        ("das 22h30 às 7h", "22:30-07:00"),
        ("2200–0700", "22:00-07:00"),
        ("12am-12pm", "00:00-12:00"),
        ("midnight to 7am", "00:00-07:00"),
        ("22:00-7am", "22:00-07:00"),
        ("20-24", "20:00-00:00"),
    ],
)
def test_hours_are_read_on_either_clock(text, meant):
    assert str(QuietHours.parse(text)) == meant


@pytest.mark.parametrize("text", ["10-7am", "13pm-7am", "25h-7h", "22:60-7", "10pm", "7am-07:00"])
def test_hours_that_are_doubtful_or_impossible_are_refused(text):
    with pytest.raises(Invalid):
        QuietHours.parse(text)
