import pytest

from cognix._model.errors import RequestError


@pytest.mark.invariant(14)
async def test_an_edit_runs_again_and_repeats_no_change(autojump_clock, rig):
    await rig.send("Dim the lamp and order a sofa", id="first")
    await rig.call("dim", key="lamp", value=1)
    await rig.begin_call("order", key="sofa", value=1)
    await rig.decide("confirm")
    await rig.end()
    history = rig.thread["messages"]

    for edited, new in [("first", "second"), ("second", "third"), ("first", "fourth")]:
        await rig.send("Dim both lamps and order a sofa", id=new, edits=edited)
        assert '"Set lamp","Set sofa"]' in rig.prompt
        for tool, key in [("dim", "lamp"), ("order", "sofa"), ("dim", "other")]:
            assert (await rig.call(tool, key=key, value=1))["status"] == "applied"
        await rig.end()
    assert rig.house.runs == {("dim", "lamp"): 1, ("order", "sofa"): 1, ("dim", "other"): 1}
    assert rig.thread["messages"][: len(history)] == history


async def test_only_the_owners_own_message_can_be_edited(autojump_clock, rig):
    turn = await rig.send()
    await rig.end()
    for wrong in (rig.reply(turn)["id"], "nothing", ""):
        with pytest.raises(RequestError, match="not the id of a message of yours"):
            await rig.send(edits=wrong)
