"""Reminders and automations, and what the brain may do with them."""

from datetime import timedelta

import pytest
import trio

from cognix._model.errors import RequestError
from cognix._watch.actor import WatchEngine
from cognix.plugin import ToolError
from tests.support.rig import settle

MINUTE, HOUR, DAY = 60, 3600, 86400


async def test_a_reminder_in_words_needs_no_brain_and_states_the_time(autojump_clock, rig):
    await rig.set(timezone="America/Sao_Paulo")
    turn = await rig.send("Remind me in 20 minutes to call Mum")
    assert rig.reply(turn)["text"] == (
        "I will remind you on Tue 15 Jan at 09:20 (America/Sao_Paulo): call Mum"
    )
    await trio.sleep(20 * MINUTE - 1)
    assert rig.notices == []
    await trio.sleep(HOUR)
    assert (rig.notices, rig.orders, rig.runtime.watches.all()) == (["Reminder: call Mum"], [], [])


async def test_a_fired_reminder_is_never_taken_for_a_message(autojump_clock, rig):
    await rig.watch("reminder", text="remind me in a minute to stretch", when="in 1 minute")
    await trio.sleep(10 * MINUTE)
    assert rig.said == [("notice", "Reminder: remind me in a minute to stretch")]
    assert (rig.orders, rig.runtime.watches.all()) == ([], [])


async def test_a_time_that_is_not_understood_goes_to_the_brain_or_is_explained(autojump_clock, rig):
    await rig.send("Remind me after lunch to call")
    assert len(rig.orders) == 1
    await rig.end()
    await rig.set(brain="none")
    turn = await rig.send("Remind me after lunch to call")
    assert rig.reply(turn)["reason"].startswith("No reminder was set. When? Say the whole time")


async def test_an_hour_that_could_be_either_goes_to_the_brain_or_is_asked(autojump_clock, rig):
    await rig.send("remind me every weekday at 6:30 to wake up")
    assert len(rig.orders) == 1
    await rig.end()
    await rig.set(brain="none")
    turn = await rig.send("remind me every weekday at 6:30 to wake up")
    assert rig.runtime.watches.all() == []

    morning = "remind me every weekday at 6:30am to wake up"
    assert f"Which do you mean? Send `{morning}` to be reminded " in rig.reply(turn)["reason"]
    await rig.send(morning)
    assert [watch["cron"] for watch in rig.runtime.watches.all()] == ["30 6 * * 1-5"]


async def test_the_reply_warns_of_quiet_hours(autojump_clock, rig):
    await rig.set(quiet_hours="22-7")
    turn = await rig.send("remind me tonight at 11 to sleep")
    assert "it will wait until Wed 16 Jan at 07:00 (UTC)" in rig.reply(turn)["text"]


async def test_editing_the_message_moves_its_reminder(autojump_clock, rig):
    await rig.send("remind me tomorrow at 9am to pay", id="first")
    await rig.send("remind me tomorrow at 10am to pay", edits="first")
    assert [w["next_at"] for w in rig.runtime.watches.all()] == ["2030-01-16T10:00:00.000+00:00"]


@pytest.mark.parametrize("how", ["off", "asleep"])
async def test_missed_times_fire_once_marked_late(autojump_clock, rig, how):
    await rig.watch("reminder", text="pills", when="every day at 13:00")
    if how == "off":
        await rig.restart(down_for=3 * DAY)
    else:
        rig.skew += timedelta(days=3)
    await trio.sleep(MINUTE + 1)
    assert rig.notices == ["Reminder: pills (late)\n  It was due Tue 15 Jan at 13:00 (UTC)."]
    await trio.sleep(HOUR)
    assert rig.notices[1:] == ["Reminder: pills"]


async def test_a_clock_set_back_does_not_fire_it_again(autojump_clock, rig):
    await rig.watch("reminder", text="pills", cron="0 13 * * *")
    await trio.sleep(2 * HOUR)
    rig.skew -= timedelta(hours=2)
    await trio.sleep(4 * HOUR)
    assert rig.notices == ["Reminder: pills"]


@pytest.mark.parametrize("times", [{"cron": "0 13 * * *"}, {"every_minutes": 24 * 60}])
@pytest.mark.parametrize("restarts", [False, True])
async def test_it_goes_on_once_a_wrong_clock_is_put_right(autojump_clock, rig, times, restarts):
    await rig.watch("reminder", text="pills", **times)
    rig.skew += timedelta(days=400)
    await trio.sleep(120)
    rig.skew -= timedelta(days=400)
    if restarts:
        await rig.restart()
    late = len(rig.notices)

    await trio.sleep(26 * HOUR)

    assert (late, rig.notices[late:]) == (1, ["Reminder: pills"])


async def test_a_daily_time_follows_the_owner_unless_it_has_its_own_zone(autojump_clock, rig):
    await rig.watch("reminder", text="mine", cron="0 9 * * *")
    await rig.watch("reminder", text="theirs", cron="0 9 * * *", timezone="UTC")
    await rig.set(timezone="America/Denver")
    times = [watch["next_at"][:16] for watch in rig.runtime.watches.all()]
    assert times == ["2030-01-15T16:00", "2030-01-16T09:00"]


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"kind": "remnder"}, "Did you mean `reminder`"),
        ({"kind": ["reminder"]}, "`kind` is not known"),
        ({"text": " ", "when": "in 1 hour"}, "it is empty"),
        ({"text": "x"}, "exactly one of"),
        ({"text": "x", "when": "in 1 hour", "cron": "* * * * *"}, "exactly one of"),
        ({"text": "x", "at": "soon"}, "`at` must be a time"),
        ({"text": "x", "at": "2029-01-01T00:00:00Z"}, "has passed"),
        ({"text": "x", "at": "0001-01-01T00:00:00+05:00"}, "`at` must be a time"),
        ({"text": "x", "at": "9999-12-31T23:00:00Z"}, "too far ahead"),
        ({"text": "x", "cron": "0 9 * *"}, "`cron` is wrong"),
        ({"text": "x", "cron": "0 9 30 2 *"}, "`cron` is wrong"),
        ({"text": "x", "every_minutes": 0}, "`every_minutes` must be"),
        ({"text": "x", "when": "on 31 February"}, "no such date"),
        ({"text": "x", "when": "at 9am", "timezone": "Etc/GMT-3"}, "must name a place"),
        ({"text": "x", "when": "at 9am", "timezone": "tokyo"}, "Did you mean `Asia/Tokyo`"),
        ({"text": "x", "when": "at 9am", "urgent": "yes"}, "`urgent` must be true or false"),
        ({"text": "x", "when": "at 9am", "channels": ["fone"]}, "Did you mean `phone`"),
        ({"text": "x", "when": "at 9am", "colour": 1}, "`colour` is not a field of `reminder`"),
        ({"text": "sk-ant-" + "a" * 30, "when": "at 9am"}, "looks like a secret"),
    ],
    ids=lambda value: str(value)[-50:] if isinstance(value, dict) else "",
)
async def test_a_wrong_watch_is_refused_with_the_cause(autojump_clock, rig, fields, error):
    with pytest.raises(ToolError, match=error):
        await rig.runtime.watches.put({"kind": "reminder", **fields})
    assert rig.runtime.watches.all() == []


async def test_an_edit_keeps_what_it_does_not_name(autojump_clock, rig):
    watch = await rig.watch("reminder", text="water", every_minutes=60, urgent=True)
    await trio.sleep(10 * MINUTE)
    edited = await rig.runtime.watches.put({**watch, "text": "tea"}, watch["id"])
    assert edited == watch | {"text": "tea", "title": "Reminder: tea"}
    moved = await rig.runtime.watches.put({"when": "at noon"}, watch["id"])
    assert (moved["schedule"], moved["urgent"]) == ("on Wed 16 Jan at 12:00 (UTC)", True)


async def test_a_brains_watch_waits_for_its_card_and_keeps_the_cards_time(autojump_clock, rig):
    await rig.park("reminder_set", action="add", fields={"text": "tea", "when": "in 20 minutes"})
    assert rig.actions[-1]["title"] == "Add: Reminder: tea, on Tue 15 Jan at 12:20 (UTC)"
    assert rig.runtime.watches.all() == []
    await trio.sleep(5 * MINUTE)
    await rig.decide("confirm")
    [watch] = rig.runtime.watches.all()
    assert watch["next_at"] == "2030-01-15T12:20:00.000+00:00"

    muted = await rig.call("reminder_set", action="edit", id=watch["id"], fields={"paused": True})
    assert muted["status"] == "applied"
    with pytest.raises(RequestError, match="changed"):
        await rig.decide("undo", rig.actions[0]["id"])
    await rig.decide("undo")
    await rig.decide("undo", rig.actions[0]["id"])
    assert rig.runtime.watches.all() == []


async def test_one_family_cannot_stand_in_for_another(autojump_clock, rig):
    automation = await rig.watch("automation", text="Check", when="every day at 9am")
    await rig.send()
    fields = {"kind": "automation", "text": "x", "when": "at 9am"}
    assert (await rig.call("reminder_set", action="add", fields=fields))["status"] == "error"
    assert (await rig.call("watch_set", action="delete", id=automation["id"]))["status"] == "error"


async def test_a_deleted_watch_comes_back_with_undo(autojump_clock, rig):
    watch = await rig.watch("agent.failed", name="ada", urgent=True)
    await rig.park("watch_set", action="delete", id=watch["id"])
    await rig.decide("confirm")
    assert rig.runtime.watches.all() == []
    await rig.decide("undo")
    assert rig.runtime.watches.all() == [
        watch | {"created_at": rig.runtime.watches.all()[0]["created_at"]}
    ]


@pytest.mark.invariant(28)
async def test_an_automations_card_waits_beside_the_thread(autojump_clock, rig):
    await rig.watch("automation", text="remind me in a minute to order a sofa", every_minutes=60)
    for _ in range(2):
        await trio.sleep(HOUR + 1)
        assert "An automation that the owner approved is due" in rig.prompt
        assert (await rig.call("order", key="sofa", value=1))["status"] == "pending"
        await rig.end()
        assert rig.thread["state"] == "idle"
    assert [role for role, _ in rig.said] == ["note", "assistant"] * 2
    assert [(a["state"], a["beside"]) for a in rig.actions] == [("pending", True)]

    await rig.restart()
    await rig.stop(await rig.send("Something else"))
    assert not rig.house.runs
    assert (await rig.decide("confirm"))["state"] == "applied"
    assert rig.house.runs == {("order", "sofa"): 1}


@pytest.mark.parametrize("pause", ["all", "one"])
async def test_an_automation_waits_its_turn_once_and_pause_withdraws_it(autojump_clock, rig, pause):
    watch = await rig.watch("automation", text="Check", every_minutes=1)
    await rig.send()
    await trio.sleep(5 * MINUTE + 1)
    assert len(rig.thread["queue"]) == 1
    await (
        rig.set(paused=True)
        if pause == "all"
        else rig.runtime.watches.put({"paused": True}, watch["id"])
    )
    await rig.end()
    await trio.sleep(HOUR)
    assert len(rig.orders) == 1


async def test_an_automation_at_the_cap_says_so_once_and_runs_again_later(autojump_clock, rig):
    await rig.set(spend_cap_usd=0)
    await rig.watch("automation", text="Check", every_minutes=10)
    await trio.sleep(3 * HOUR + 1)
    [(_, blocked)] = rig.said
    assert blocked.startswith("Not run: Automation: Check\n  Today's spend")
    await rig.set(spend_cap_usd=1)
    await trio.sleep(10 * MINUTE)
    await rig.show_up()
    assert rig.notices[1:] == [
        "Running again: Automation: Check",
        "While you were away:\n- Ran: Automation: Check",
    ]


async def test_a_resumed_watch_owes_nothing(autojump_clock, rig):
    watch = await rig.watch("reminder", text="pills", when="every day at 13:00", paused=True)
    await trio.sleep(3 * DAY)
    await rig.runtime.watches.put({"paused": False}, watch["id"])
    await trio.sleep(2 * HOUR)
    assert rig.notices == ["Reminder: pills"]


async def test_a_time_counts_from_when_it_was_asked(autojump_clock, rig):
    await rig.park("reminder_set", action="add", fields={"text": "card", "when": "in 2 minutes"})
    await rig.send("remind me in 20 minutes to queue", enqueue=True)
    await trio.sleep(15 * MINUTE)
    await rig.decide("confirm")
    await rig.end()
    await trio.sleep(5 * MINUTE + 1)
    assert [text.splitlines()[0] for text in rig.notices] == [
        "Reminder: card (late)",
        "Reminder: queue",
    ]


async def test_whole_days_keep_their_hour_across_a_clock_change(autojump_clock, rig):
    await rig.set(timezone="America/Denver")
    watch = await rig.watch("reminder", text="x", when="every 10 weeks")
    assert watch["schedule"] == "every 10 weeks, next on Tue 26 Mar at 05:00 (America/Denver)"


async def test_the_daily_summary_gives_the_brain_the_days_notices_as_data(autojump_clock, rig):
    await rig.set(quiet_hours="11-13")
    await rig.watch("summary")
    await rig.watch("agent.failed")
    await rig.world.agent("ada", "failed")
    await rig.world.agent("bob", "failed")
    await trio.sleep(6 * HOUR + 1)
    assert '{"notices":"Agent ada has failed\\nAgent bob has failed"}}' in rig.prompt


async def test_the_day_of_the_spend_cap_is_the_owners(autojump_clock, rig):
    await rig.set(timezone="Asia/Tokyo", turn_cap=1)  # it is 21:00 there
    await rig.send()
    await rig.say("Hello")
    await rig.end()
    with pytest.raises(RequestError, match="cap"):
        await rig.send()
    await trio.sleep(3 * HOUR)
    await rig.send()
    assert len(rig.orders) == 2


async def test_with_reminders_switched_off_none_is_set_from_words(autojump_clock, rig):
    await rig.set(families={"reminders": False})
    turn = await rig.send("Remind me in 20 minutes to call Mum")
    assert "Reminders are switched off" in rig.reply(turn)["reason"]
    assert (rig.runtime.watches.all(), rig.orders) == ([], [])


async def test_one_tick_serves_a_run_of_changes_to_many_reminders(autojump_clock, rig, monkeypatch):
    ticks, tick = [], WatchEngine._tick
    for number in range(59):
        if number == 50:
            monkeypatch.setattr(WatchEngine, "_tick", lambda it: ticks.append(tick(it)))
        minutes = 1 if number == 58 else 600
        await rig.runtime.watches.put(
            {"kind": "reminder", "text": f"pot {number}", "every_minutes": minutes}
        )
        await settle()
    await trio.sleep(1)
    assert len(ticks) == 1

    await trio.sleep(MINUTE)
    assert rig.notices == ["Reminder: pot 58"]
