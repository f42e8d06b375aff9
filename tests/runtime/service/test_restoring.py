"""What was waiting in a backup may have happened since, so none of it runs after a restore."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from cognix._model.errors import RequestError
from cognix._service import restoring
from cognix._store import grants
from cognix._store.database import Store

pytestmark = pytest.mark.invariant(14)


def back_up(rig):
    file = rig.home.data_dir / "backup.db"
    with closing(sqlite3.connect(rig.home.database)) as old, closing(sqlite3.connect(file)) as new:
        old.backup(new)
    return file


async def restore(rig, file, monkeypatch, *, elsewhere=False):
    rig.life.cancel()
    await rig.over.wait()
    monkeypatch.setattr(restoring, "Store", lambda path: Store(path, rig.now))
    restoring.disarm(file, file.with_name("none.db") if elsewhere else rig.home.database)
    shutil.move(file, rig.home.database)
    rig.orders.clear()
    await rig.restart()


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_cards_and_queued_messages_do_not_run_again(
    autojump_clock, rig, monkeypatch, elsewhere
):
    await rig.park()
    await rig.send("Order another", enqueue=True)
    file = back_up(rig)
    await rig.decide("confirm")
    await rig.end()

    await restore(rig, file, monkeypatch, elsewhere=elsewhere)

    with pytest.raises(RequestError, match="cancelled"):
        await rig.decide("confirm")
    assert rig.house.runs == {("order", "sofa"): 1}
    assert (rig.orders, rig.thread["state"]) == ([], "idle")
    assert ("owner", "Order another") in rig.said


async def test_a_message_that_is_known_to_be_still_waiting_runs(autojump_clock, rig, monkeypatch):
    await rig.park()
    await rig.send("Order another", enqueue=True)

    await restore(rig, back_up(rig), monkeypatch)

    assert [order.question.text for order in rig.orders] == ["Order another"]


async def test_a_used_undo_and_a_revoked_token_stay_spent(autojump_clock, rig, monkeypatch):
    await rig.send()
    await rig.call("dim", key="lamp", value=1)
    with rig.store.transaction() as tx:
        gone, _ = [grants.add(rig.store, tx, name, "read", name, None) for name in ("gone", "kept")]
    file = back_up(rig)
    await rig.decide("undo")
    with rig.store.transaction() as tx:
        grants.remove(rig.store, tx, gone.id)

    await restore(rig, file, monkeypatch)

    assert not rig.actions[0]["can_undo"]
    assert [grant.name for grant in grants.live(rig.store)] == ["kept"]


@pytest.mark.parametrize(("when", "paused"), [("in 10 minutes", True), ("every hour", False)])
async def test_an_automation_whose_time_has_passed_does_not_run_again(
    autojump_clock, rig, monkeypatch, when, paused
):
    await rig.watch("automation", text="Order a sofa", when=when)
    file = back_up(rig)
    await rig.restart(down_for=3700)
    assert len(rig.orders) == 1

    await restore(rig, file, monkeypatch)

    assert rig.orders == []
    assert [watch["paused"] for watch in rig.runtime.watches.all()] == [paused]
