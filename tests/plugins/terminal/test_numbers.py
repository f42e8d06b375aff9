"""A typed number is read as it was meant, or refused."""

import pytest

from cognix_plugins.surfaces.terminal.terminal import CommandError
from cognix_plugins.surfaces.terminal.words import typed_value


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("2,50", 2.5), ("0,50", 0.5), ("2.50", 2.5), (",5", 0.5), ("-0,001", -0.001)],
        *[("1e3", 1000), ("007", 7), ("1000,500", 1000.5), ("1.2340", 1.234)],
        ("9007199254740993", 9007199254740993),
    ],
)
def test_a_number_with_one_reading_is_read(typed, meant):
    assert repr(typed_value(typed)) == repr(meant)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("1,000", "Write 1000 or 1."),
        ("2.500", "Write 2500 or 2.5."),
        ("-12,345", "Write -12345 or -12.3450."),
        ("1e999", "is too large."),
        ('{"a": 1e999}', "is too large."),
    ],
)
def test_any_other_is_refused_with_what_to_write(typed, advice):
    with pytest.raises(CommandError) as caught:
        typed_value(typed)

    assert str(caught.value).endswith(advice)


def test_the_cap_changes_only_to_what_was_meant(shell, service):
    assert shell("settings", "spend_cap_usd", "2,50") == (0, "spend_cap_usd is now 2.5\n", "")
    assert shell("settings", "spend_cap_usd", "")[0] == 1

    refused = ["1,000", "abc", "$", "off", "NaN", "1 00", "1.000.50", "$1,000", "-1"]
    lines = "".join(f"/settings spend_cap_usd {typed}\n" for typed in refused)
    status, out, _ = shell(stdin=lines.encode())

    assert (status, out.count("! ")) == (1, len(refused))
    assert service.call("GET", "/settings")["spend_cap_usd"] == 2.5


def test_thousands_and_dollars_are_read_as_the_page_reads_them(shell):
    meant = {"1.000,50": 1000.5, "1,000.50": 1000.5, "1 000": 1000, "1,000,000": 10**6}
    assert {typed: typed_value(typed) for typed in meant} == meant
    assert shell("settings", "spend_cap_usd", "$1.000,50")[1] == "spend_cap_usd is now 1000.5\n"
