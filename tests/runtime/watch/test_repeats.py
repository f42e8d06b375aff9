"""Repeats that start and end, and reminders in the owner's language."""

import pytest
import trio

from cognix.plugin import ToolError

MINUTE, HOUR, DAY = 60, 3600, 86400


@pytest.mark.parametrize(
    "fields",
    [
        {"when": "every 2 hours, 3 times"},
        {"when": "every 2 hours until 6pm"},
        {"every_minutes": 120, "times": 3},
        {"cron": "0 14,16,18 * * *", "until": "2030-01-15"},
        {"when": "every 2 hours", "until": "2030-01-15T19:00"},
    ],
)
async def test_a_repeat_ends_across_a_restart_and_an_edit(autojump_clock, rig, fields):
    watch = await rig.watch("reminder", text="pills", **fields)
    await trio.sleep(3 * HOUR)
    await rig.restart()
    await rig.runtime.watches.put(
        {**rig.runtime.watches.get(watch["id"]), "text": "tea"}, watch["id"]
    )
    await trio.sleep(DAY)
    assert rig.notices == ["Reminder: pills", "Reminder: tea", "Reminder: tea"]
    assert rig.runtime.watches.all() == []


async def test_an_end_is_kept_until_a_new_time_has_its_own(autojump_clock, rig):
    watch = await rig.watch("reminder", text="x", when="every hour", until="Friday")

    async def edited(**changes):
        return (await rig.runtime.watches.put(changes, watch["id"]))["schedule"].split(", next")[0]

    assert await edited(when="every 2 hours") == "every 2 hours, until Fri 18 Jan"
    assert await edited(when="every hour, 2 times") == "every hour, 2 more times"
    assert await edited(times=None) == "every hour"
    for wrong, error in [
        ({"until": "2029-01-01"}, "would end before"),
        ({"until": "soon"}, "`until` must be a day"),
        ({"times": 0}, "`times` must be from 1"),
        ({"when": "tomorrow", "times": 2}, "for a repeat"),
    ]:
        with pytest.raises(ToolError, match=error):
            await edited(**wrong)


async def test_a_card_keeps_the_start_the_end_and_the_language(autojump_clock, rig):
    fields = {"text": "regar", "when": "a cada 2 semanas na sexta às 8h, 3 vezes"}
    await rig.park("reminder_set", action="add", fields=fields)
    await rig.decide("confirm")
    [watch] = rig.runtime.watches.all()
    assert (watch["title"], watch["schedule"]) == (
        "Lembrete: regar",
        "a cada 2 semanas, mais 3 vezes; próxima vez: sex, 18 de jan às 08:00 (UTC)",
    )


async def test_a_repeat_past_its_end_cannot_be_resumed(autojump_clock, rig):
    watch = await rig.watch("reminder", text="x", when="every hour until 2pm", paused=True)
    await trio.sleep(3 * HOUR)
    with pytest.raises(ToolError, match="ends before its next time"):
        await rig.runtime.watches.put({"paused": False}, watch["id"])


async def test_the_reply_names_the_hour_that_was_not_taken(autojump_clock, rig):
    turn = await rig.send("remind me tomorrow at 9 to call")
    assert rig.reply(turn)["text"] == (
        "I will remind you on Wed 16 Jan at 09:00 (UTC): call\n\n"
        'If you meant 21:00, edit your message to say "9pm".'
    )


async def test_portuguese_is_answered_asked_and_told_in_portuguese(autojump_clock, rig):
    await rig.set(brain="none", quiet_hours="12-13")
    turn = await rig.send("me lembre amanhã às 3 de ligar")
    assert rig.reply(turn)["reason"].startswith(
        "Nenhum lembrete foi criado. Qual deles? Envie `me lembre amanhã às 03h00 de ligar`"
    )
    turn = await rig.send("me lembre em 20 minutos de ligar")
    assert rig.reply(turn)["text"].startswith(
        "Vou lembrar você ter, 15 de jan às 12:20 (UTC): ligar\n\nIsso cai no seu horário"
    )
    await trio.sleep(HOUR + 1)
    await rig.runtime.watches.snooze(rig.thread["messages"][-1]["id"], None)
    await trio.sleep(11 * MINUTE)
    assert rig.notices == ["Lembrete: ligar (atrasado)", "Lembrete: ligar"]
