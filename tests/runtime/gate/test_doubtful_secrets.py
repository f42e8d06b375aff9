"""A value beside a telling name is hidden from the brain, and the owner can overrule that."""

import pytest

DOUBTFUL = "password: Tr0ub4dor3xq"
SURE = "ghp_" + "a1" * 18

pytestmark = pytest.mark.invariant(19)


async def test_a_message_loses_it_unless_it_is_sent_as_typed(autojump_clock, rig):
    await rig.send(DOUBTFUL, id="first")
    note = next(it for it in rig.thread["messages"] if it["kind"] == "secret")
    assert note["context"] == {"message": "first", "doubtful": True}
    assert b"Tr0ub4dor" not in rig.everything_stored()
    await rig.end()

    await rig.send(f"{DOUBTFUL} and {SURE}", edits="first", as_typed=True)

    assert f"{DOUBTFUL} and [redacted]" in rig.prompt
    assert SURE.encode() not in rig.everything_stored()


async def test_a_reply_keeps_it(autojump_clock, rig):
    turn = await rig.send()

    await rig.say(f"Write {DOUBTFUL[:14]}", f"{DOUBTFUL[14:]}, not {SURE[:9]}", SURE[9:])
    await rig.end()

    assert rig.reply(turn)["text"] == f"Write {DOUBTFUL}, not [redacted]"


async def test_a_change_that_holds_it_takes_a_card_and_runs_whole(autojump_clock, rig):
    await rig.park("dim", key="note", value=DOUBTFUL)
    [card] = rig.actions
    assert DOUBTFUL in card["diff"]
    assert "may be a secret" in card["note"]

    await rig.decide("confirm")
    assert rig.house.values == {"note": DOUBTFUL}

    await rig.decide("undo")
    assert rig.house.values == {"note": None}


async def test_a_fact_that_holds_it_can_be_remembered(autojump_clock, rig):
    await rig.park("memory_add", text=DOUBTFUL)

    await rig.decide("confirm")

    assert [fact["text"] for fact in rig.runtime.memory.all()] == [DOUBTFUL]
