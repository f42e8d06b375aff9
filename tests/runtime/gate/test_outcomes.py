"""What really happened is recorded, however late the database lets it be."""

import contextlib
import sqlite3

import pytest
import trio

from cognix._mail.gate import Decide, Withdraw
from cognix._store.database import Store
from tests.support.rig import SCREEN, open_rig, settle


class FillingStore(Store):
    is_full = False

    @contextlib.contextmanager
    def transaction(self, **options):
        with super().transaction(**options) as tx:
            yield tx
            if self.is_full:
                raise sqlite3.OperationalError("database or disk is full")


def just_after_the_change(rig, blow):
    @contextlib.asynccontextmanager
    async def around():
        yield
        rig.house.around = contextlib.nullcontext
        blow()

    rig.house.around = around


@pytest.mark.parametrize(("decision", "state"), [("confirm", "applied"), ("undo", "undone")])
async def test_a_lock_only_delays_the_receipt(autojump_clock, rig, decision, state):
    await rig.park()
    if decision == "undo":
        await rig.decide("confirm")
    with contextlib.closing(sqlite3.connect(rig.home.database)) as other:
        just_after_the_change(rig, lambda: other.execute("BEGIN IMMEDIATE"))
        await rig.runtime.gate.send(Decide(rig.actions[-1]["id"], decision, SCREEN))
        await trio.sleep(100)
        assert rig.actions[-1]["state"] == "running"
        assert "locked" in rig.runtime.status.health()["warnings"][0]
    await trio.sleep(1)

    assert rig.actions[-1]["state"] == state
    assert rig.actions[-1]["can_undo"] is (decision == "confirm")
    assert rig.runtime.status.health()["status"] == "ok"


async def test_an_outcome_outlasts_a_full_disk_and_the_crash_that_it_causes(
    autojump_clock, tmp_path
):
    async with open_rig(tmp_path, store_class=FillingStore) as rig:
        turn = await rig.send()
        await rig.call("order", key="lamp", value=1)
        await rig.call("order", key="rug", value=1)
        just_after_the_change(rig, lambda: setattr(rig.store, "is_full", True))
        await rig.runtime.gate.send(Decide(rig.actions[-2]["id"], "confirm", SCREEN))
        await settle()
        await rig.runtime.gate.send(Withdraw(turn))  # it cannot be saved, so the gate crashes
        await trio.sleep(10)
        assert rig.runtime.status.health()["status"] == "degraded"
        rig.store.is_full = False
        await trio.sleep(60)

        lamp = rig.actions[0]
        assert (lamp["state"], lamp["can_undo"]) == ("applied", True)
