"""A reminder before it is set, while it is held, and after its notice."""

import pytest
import trio

from cognix.plugin import ToolError

MINUTE, HOUR = 60, 3600


async def test_a_preview_saves_nothing_and_warns_of_quiet_hours(autojump_clock, rig):
    await rig.set(quiet_hours="22-7")
    watches = rig.runtime.watches
    assert watches.preview({"when": "at 11pm"}) == {
        "schedule": "on Tue 15 Jan at 23:00 (UTC)",
        "next_at": "2030-01-15T23:00:00.000+00:00",
        "repeats": False,
        "timezone": "UTC",
        "quiet": "That is in your quiet hours, so it will wait until Wed 16 Jan at 07:00 (UTC), "
        "unless it is urgent.",
    }
    assert watches.preview({"when": "at 11pm", "urgent": True})["quiet"] is None
    assert watches.all() == []


async def test_a_snooze_fires_once_however_often_it_is_pressed(autojump_clock, rig):
    await rig.watch("reminder", text="tea: green", every_minutes=60, urgent=True)
    await trio.sleep(HOUR + 1)
    [message] = rig.thread["messages"]
    assert message["notice"]["can_snooze"]
    with pytest.raises(ToolError, match="not a repeat"):
        await rig.runtime.watches.snooze(message["id"], "every hour")
    for when in ("in 5 minutes", None):
        assert (await rig.runtime.watches.snooze(message["id"], when))["urgent"]
    await trio.sleep(9 * MINUTE)
    assert len(rig.notices) == 1
    await trio.sleep(2 * MINUTE)
    assert rig.notices == ["Reminder: tea: green"] * 2
    assert [it["every_minutes"] for it in rig.runtime.watches.all()] == [60]


@pytest.mark.parametrize("when", ["in 5 minutes", "every day at 12:05pm"])
async def test_a_held_reminder_is_listed_until_it_goes_out(autojump_clock, rig, when):
    await rig.set(quiet_hours="11-13")
    await rig.watch("reminder", text="tea", when=when)
    await trio.sleep(10 * MINUTE)
    await rig.restart()
    [watch] = rig.runtime.watches.all()
    assert watch["held"] == "Held by quiet hours until Tue 15 Jan at 13:00 (UTC)."
    await trio.sleep(HOUR)
    assert rig.notices == ["Reminder: tea (late)"]
    assert [it["held"] for it in rig.runtime.watches.all()] == [None] * ("every" in when)


@pytest.mark.parametrize(
    ("changes", "told"),
    [(None, []), ({"text": "milk"}, ["milk"]), ({"when": "in 2 hours"}, ["tea"])],
)
async def test_a_held_one_off_can_be_deleted_or_edited(autojump_clock, rig, changes, told):
    await rig.set(paused=True)
    watch = await rig.watch("reminder", text="tea", when="in 5 minutes")
    await trio.sleep(10 * MINUTE)
    assert rig.runtime.watches.get(watch["id"])["held"] == "Held until you resume notices."
    if changes:
        await rig.runtime.watches.put(changes, watch["id"])
    else:
        rig.runtime.watches.delete(watch["id"])
    await rig.set(paused=False)
    await trio.sleep(3 * HOUR)
    assert ([it.split()[1] for it in rig.notices], rig.runtime.watches.all()) == (told, [])
