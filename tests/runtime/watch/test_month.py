"""March 2030 in Denver, where the clocks skip from 02:00 to 03:00 on the 10th."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import trio

from cognix.plugin import ToolError

DENVER = ZoneInfo("America/Denver")

EXPECTED = """\
02 10:00 Agent ada is waiting for you (resolved)
02 10:30 - Agent ada has finished | - Agent bob has finished
02 18:00 While you were away: | - Agent ada has finished | - Agent bob has finished
03 02:30 Reminder: backup
04 07:15 Reminder: bins
05 03:00 Agent cy has failed (resolved)
05 07:00 While you were away: | - Agent ada is waiting for you (resolved) | - Agent bob has finished
05 09:00 While you were away: | - Reminder: backup | - Reminder: bins | - Agent bob has finished
10 03:00 Reminder: backup
11 07:15 Reminder: bins
12 12:00 It is high (resolved)
13 12:00 It is low
14 12:05 Cannot be read, so it is not being watched: Gauge (resolved) | No route.
15 12:00 Watching again: Gauge
15 20:00 While you were away: | - Reminder: backup | - Reminder: bins
19 12:00 Reminder: backup (late) | It was due Sun 17 Mar at 02:30 (America/Denver).
19 12:00 Reminder: bins (late) | It was due Mon 18 Mar at 07:15 (America/Denver).
19 12:00 Agent cy has finished
19 12:30 While you were away: | - Reminder: backup (late) | It was due Sun 17 Mar at 02:30 \
(America/Denver). | - Reminder: bins (late) | It was due Mon 18 Mar at 07:15 (America/Denver). \
| - Agent cy has finished
26 10:00 While you were away: | - Reminder: backup (late) | - Reminder: bins (late)
28 15:00 Reminder: tax
31 02:30 Reminder: backup
"""


@pytest.mark.slow
@pytest.mark.invariant(24)
async def test_a_month_gives_exactly_these_notices_and_starts_no_brain(autojump_clock, rig):
    world = rig.world

    def until(day, hour, minute=0):
        return datetime(2030, 3, day, hour, minute, tzinfo=DENVER) - rig.now()

    async def at(*when):
        await trio.sleep(until(*when).total_seconds())

    rig.skew += until(1, 12)
    await rig.set(timezone="America/Denver", quiet_hours="22:00-07:00")
    await rig.watch("reminder", text="backup", cron="30 2 * * 0", urgent=True)
    await rig.watch("reminder", text="bins", when="every Monday at 7:15am")
    await rig.watch("reminder", text="tax", at="2030-03-28T15:00")
    await rig.watch("agent.waiting")
    await rig.watch("agent.finished")
    await rig.watch("agent.failed", urgent=True)
    await rig.watch("gauge", every_minutes=60)

    await at(2, 10)
    await world.agent("ada", "waiting")
    await at(2, 10, 30)
    await world.agent("ada", "finished")
    await world.agent("bob", "finished")
    await at(2, 18)
    await rig.show_up()

    await at(4, 23)
    await world.agent("ada", "waiting")
    await world.agent("bob", "waiting")
    await at(5, 3)
    await world.agent("cy", "failed")
    await world.agent("bob", "finished")
    await rig.restart()
    await at(5, 8)
    await world.agent("ada", "working")
    await world.agent("cy", "working")
    await at(5, 9)
    await rig.show_up()

    for day, reading in [(12, "high"), (13, "low"), (14, ToolError("No route.")), (15, "low")]:
        await at(day, 11, 58)
        world.gauge = reading
    await at(15, 20)
    await rig.show_up()

    world.feed_is_up, world.overlap = False, 100
    await world.agent("cy", "finished")
    world.feed_is_up = True
    await rig.restart(down_for=until(19, 12).total_seconds())
    await at(19, 12, 30)
    await rig.show_up()

    await rig.set(paused=True)
    await at(26, 10)
    await rig.set(paused=False)
    await at(31, 23)

    told = [
        f"{datetime.fromisoformat(message['created_at']).astimezone(DENVER):%d %H:%M} "
        + " | ".join(line.strip() for line in message["text"].splitlines())
        for message in rig.thread["messages"]
    ]
    assert told == EXPECTED.splitlines()
    assert not rig.orders
