"""Others have their turn while a long list is made, so it may change meanwhile."""

import json

import pytest

from cognix._http import exchange
from cognix._store import actions


async def test_a_watch_can_be_deleted_while_the_watches_are_listed(
    autojump_clock, rig, nursery, monkeypatch
):
    async def delete():
        watches.delete(made[1]["id"])

    monkeypatch.setattr(exchange, "_TURN_SECONDS", -1)
    watches = rig.runtime.watches
    made = [await watches.put({"kind": "reminder", "text": it, "cron": "0 9 * * *"}) for it in "ab"]
    nursery.start_soon(delete)

    response = await exchange.answer_list("watches", watches.each())

    assert [it["text"] for it in json.loads(response.body)["watches"]] == ["a", "b"]
    assert [it["text"] for it in watches.all()] == ["a"]


@pytest.mark.parametrize(("state", "rest"), [(None, ["denied"]), ("pending", [])])
async def test_an_action_is_listed_as_it_is_when_it_is_reached(autojump_clock, rig, state, rest):
    rig.principal.patience = 0
    await rig.send()
    for text in "ab":
        await rig.call("memory_add", text=text)
    listed = actions.latest(rig.store, 10, state=state, before=None)
    next(listed)

    await rig.decide("deny", rig.actions[1]["id"])

    assert [it.state for it in listed] == rest
