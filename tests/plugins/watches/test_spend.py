"""The `spend` and `limit` watches."""

from datetime import UTC, datetime, timedelta
from itertools import groupby
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from cognix.plugin import ToolError
from cognix_plugins.watches import spend
from tests.plugins.watches.sources import poll

NOON = "2026-03-02T12:00:00Z"
CAPS = {"spend_cap_usd": 10, "turn_cap": None}


def kinds_of(status, caps):
    app = SimpleNamespace(status=lambda: status, settings=SimpleNamespace(read=lambda: CAPS | caps))
    return {kind.name: kind for kind in spend.cognix_watch_kinds(app)}


async def read(kind, now=NOON, usd=0, turns=1, zone="UTC", allowances=(), fields=None, **caps):
    lines = [{"brain": "claude", "usd": usd, "turns": turns}]
    status = {"now": now, "timezone": zone, "spend": lines, "allowances": allowances}
    return await poll(kinds_of(status, caps)[kind], **fields or {})


async def told(kind, *arguments, **facts):
    return [report.text for report in await read(kind, *arguments, **facts) if report.text]


def allowance(used, resets_at="2026-03-02T15:00:00Z"):
    return [{"brain": "claude", "name": "five-hour", "used": used, "resets_at": resets_at}]


async def test_ahead_of_pace_says_when_the_cap_will_be_reached():
    report, _ = await read("spend", "2026-03-02T00:00:00Z", usd=6, zone="Asia/Tokyo")

    assert report.text == "Spend is ahead of pace: $6.00 of $10.00 by 09:00."
    assert report.detail == "At this rate the cap is reached at 15:00."


@pytest.mark.parametrize(
    ("now", "usd", "ahead"),
    [
        ("2026-03-02T00:05:00-07:00", 2.5, False),
        ("2026-03-02T00:00:00-07:00", 2.6, True),
        ("2026-03-02T12:00:00-07:00", 5, False),
        ("2026-03-02T12:00:00-07:00", 5.1, True),
        ("2026-03-08T12:00:00-06:00", 4.9, True),  # 11 of this day's 23 hours are gone
        ("2026-11-01T12:00:00-07:00", 5.1, False),  # 13 of 25
    ],
)
async def test_pace_follows_the_owners_day_and_spares_its_start(now, usd, ahead):
    assert bool(await told("spend", now, usd, zone="America/Denver")) is ahead


@settings(max_examples=10)
@given(
    st.sampled_from(["UTC", "America/Santiago", "Australia/Lord_Howe", "Pacific/Kiritimati"]),
    st.lists(st.sampled_from([0, 0, 0, 0.5, 1, 3]), min_size=72, max_size=72),
)
def test_however_spend_moves_a_day_is_ahead_at_most_once(zone, costs):
    async def states():
        totals, seen = {}, []
        for hour, cost in enumerate(costs):
            now = datetime(2026, 4, 3, tzinfo=UTC) + timedelta(hours=hour)
            day = now.astimezone(ZoneInfo(zone)).date()
            totals[day] = totals.get(day, 0) + cost
            reports = await read("spend", now.isoformat(), totals[day], zone=zone)
            seen += [it.state for it in reports if it.subject == "spend_cap_usd"]
        return seen

    notices = [state for state, _ in groupby(trio.run(states)) if state != "fine"]
    assert len(notices) == len(set(notices))


async def test_turns_count_where_a_brain_reports_no_cost():
    facts = {"usd": None, "turns": 17, "turn_cap": 20}

    assert await told("spend", **facts) == ["Spend is ahead of pace: 17 of 20 turns by 12:00."]
    assert await told("limit", **facts) == ["Today's cap is near: 17 of 20 turns."]
    assert await told("limit", **facts | {"usd": 1}) == []


async def test_pace_with_no_cap_says_to_set_one():
    with pytest.raises(ToolError, match="Set `spend_cap_usd`"):
        await read("spend", spend_cap_usd=None)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"usd": 7.99}, []),
        ({"usd": 8}, ["Today's cap is near: $8.00 of $10.00."]),
        ({"usd": 10.2}, ["Today's cap is reached: $10.20 of $10.00."]),
        ({"usd": 5, "fields": {"percent": 50}}, ["Today's cap is near: $5.00 of $10.00."]),
        ({"usd": 99, "spend_cap_usd": None}, []),
        ({"spend_cap_usd": 0}, ["Today's cap is reached: $0.00 of $0.00."]),
        ({"allowances": allowance(0.79)}, []),
        ({"allowances": allowance(0.999, None)}, ["The five-hour limit of claude is 99% used."]),
        ({"allowances": allowance(1)}, ["The five-hour limit of claude is used up."]),
        ({"allowances": allowance(1, NOON)}, []),
    ],
)
async def test_a_limit_is_told_when_near_and_when_reached(facts, expected):
    assert await told("limit", **facts) == expected


async def test_a_limit_that_creeps_up_keeps_its_state_and_names_the_local_reset():
    first, second, full = [
        (await read("limit", allowances=allowance(used), zone="Asia/Tokyo"))[-1]
        for used in (0.8, 0.9, 1)
    ]

    assert first.state == second.state != full.state
    assert first.detail == "It resets on Tue at 00:00."


async def test_a_limit_that_resets_is_resolved_and_its_next_window_is_news():
    status = {"now": NOON, "timezone": "UTC", "spend": [], "allowances": allowance(0.9)}
    limit = kinds_of(status, {})["limit"]
    *_, near = await poll(limit)
    status.update(now="2026-03-02T15:01:00Z", allowances=[])
    *_, reset = await poll(limit)
    status.update(allowances=allowance(0.9, "2026-03-02T20:00:00Z"))
    *_, again = await poll(limit)

    assert near.subject == reset.subject == again.subject
    assert reset.state == "fine"
    assert again.state not in (near.state, "fine")


async def test_a_zone_with_no_name_goes_by_its_offset():
    [text] = await told("spend", "2026-03-02T09:00:00-03:00", usd=6, zone="BRT")

    assert text.endswith("by 09:00.")
