"""What holds for any order of events, duplicates, crashes and time zones."""

import tempfile
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import trio
from hypothesis import example, given, settings
from hypothesis import strategies as st
from trio.testing import MockClock

from cognix._model.clock import QuietHours
from cognix._store import subjects
from cognix._store.watches import Schedule
from cognix._watch import decisions
from cognix._watchlist import schedule
from cognix._watchlist.agent_reports import agent_report
from tests.support.world import open_world

NOW = datetime(2030, 1, 1, tzinfo=UTC)
NAMES = st.sampled_from(["ada", "bob", "cy"])
STATES = st.sampled_from(["working", "waiting", "finished", "failed"])
CHANGES = {  # zones, and a day on which each changes its clocks
    "America/Denver": [date(2030, 3, 10), date(2030, 11, 3)],
    "Europe/Lisbon": [date(2030, 3, 31), date(2030, 10, 27)],
    "Australia/Lord_Howe": [date(2030, 4, 7), date(2030, 10, 6)],
    "America/Santiago": [date(2030, 4, 7), date(2030, 9, 8)],
    "Asia/Kathmandu": [date(2030, 6, 1)],
}
AROUND_A_CHANGE = st.sampled_from([(ZoneInfo(z), d) for z, days in CHANGES.items() for d in days])
TIMES = st.builds(time, st.sampled_from([0, 1, 2, 3, 7, 23]), st.sampled_from([0, 15, 30, 59]))


@given(AROUND_A_CHANGE, TIMES, st.integers(1, 180))
@example((ZoneInfo("America/Denver"), date(2030, 11, 3)), time(1, 30), 40)
@example((ZoneInfo("America/Denver"), date(2030, 3, 10)), time(7, 15), 1)
def test_a_daily_time_fires_once_a_day_whatever_the_clocks_do(change, at, delay):
    zone, day = change
    daily, fired = Schedule(cron=f"{at.minute} {at.hour} * * *"), []
    start = datetime.combine(day - timedelta(days=3), time(12), zone).astimezone(UTC)
    due = schedule.first(daily, start, zone)
    while due < start + timedelta(days=6):
        fired.append(due.astimezone(zone))
        due = schedule.following(daily, due, due + timedelta(minutes=delay), zone)
    assert len(fired) == len({moment.date() for moment in fired}) == 6
    assert all(moment.time() == at for moment in fired if moment.date() != day)


@given(AROUND_A_CHANGE, TIMES, TIMES, st.integers(-2000, 2000))
def test_quiet_hours_follow_the_wall_and_always_end(change, start, end, minutes):
    zone, day = change
    hours = QuietHours(start, end)
    now = datetime.combine(day, time(), zone).astimezone(UTC) + timedelta(minutes=minutes)
    until, wall = hours.end_after(now, zone), now.astimezone(zone).time()
    assert until is None or now < until <= now + timedelta(hours=25)
    offsets = {(now + timedelta(hours=h)).astimezone(zone).utcoffset() for h in (-2, 2)}
    if len(offsets) == 1:
        inside = start <= wall < end if start <= end else wall >= start or wall < end
        assert bool(until) == inside


@given(st.lists(st.tuples(NAMES, STATES, st.booleans())))
def test_the_digest_has_what_still_stands_and_nothing_that_was_resolved(events):
    known, last, finished = {}, {}, Counter()
    for number, (name, state, quiet) in enumerate(events):
        report = agent_report(name, name, state, "", str(number))
        interest, owner = (
            decisions.Interest(kind=report.kind, watches=("w",)),
            decisions.OwnerState(away=True, quiet=quiet),
        )
        known[name], effects = decisions.hear(known.get(name), report, interest, owner, NOW)
        assert any(isinstance(it, decisions.Tell) for it in effects) == (
            not quiet and state != "working"
        )
        last[name] = report
        finished[name] += state == "finished"
    changed, digest = decisions.welcome(known, decisions.OwnerState(away=True))
    lines = digest.lines if digest else ()
    assert {it.text for it in lines if "finished" not in it.text} == {
        report.text for report in last.values() if report.tone == "problem"
    }
    assert {it.subject: it.count for it in lines if "finished" in it.text} == +finished
    assert decisions.welcome(known | changed, decisions.OwnerState(away=True))[1] is None


STEPS = st.lists(
    st.tuples(st.just("event"), NAMES)
    | st.tuples(st.just("sleep"), st.sampled_from([1, 40, 700]))
    | st.tuples(st.just("restart"), st.integers(0, 30))
    | st.tuples(st.sampled_from(["reconnect", "crash", "input"]), st.integers(0, 30)),
    max_size=25,
)


@pytest.mark.invariant(25)
@settings(max_examples=25)
@given(STEPS)
def test_the_thread_has_each_event_once_through_duplicates_restarts_and_crashes(steps):
    async def live(folder):
        async with open_world(folder) as rig:
            world, sent = rig.world, Counter()
            await rig.watch("agent.finished")
            for step, value in steps:
                if step == "event":
                    sent[value] += 1
                    await world.agent(value, "finished")
                elif step == "sleep":
                    await trio.sleep(value)
                elif step == "input":
                    await rig.show_up()
                else:
                    world.overlap = value
                    sent["ada"] += 1
                    await disturb(rig, step)
            await trio.sleep(600)
            told = Counter()
            for message in rig.thread["messages"]:
                if message["notice"]["kind"] == "agent.finished":
                    for line in message["notice"]["lines"]:
                        told[line["text"].split()[1]] += line["count"]
            assert (told, rig.orders) == (sent, [])
            assert {it.data["id"] for it in world.delivered["phone"]} == {
                message["id"] for message in rig.thread["messages"]
            }

    async def disturb(rig, how):
        """An event that comes just as something goes wrong."""
        with pytest.MonkeyPatch.context() as patch:
            if how == "crash":  # with the notice written and the cursor not
                patch.setattr(type(subjects.CURSOR), "write", lambda *_: 1 / 0)
            else:
                rig.world.feed_is_up = False
            await rig.world.agent("ada", "finished")
        rig.world.feed_is_up = True
        if how == "restart":
            await rig.restart()
        await trio.sleep(2)

    with tempfile.TemporaryDirectory() as folder:
        trio.run(live, Path(folder), clock=MockClock(autojump_threshold=0))
