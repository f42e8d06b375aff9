"""The gate's promises hold however the owner and the brain act, and wherever the service dies.

A death comes just before or just after a commit, or just before or just after a host's own
change: between any two steps that leave a trace. Nothing is written after it.
"""

import contextlib
import itertools
import queue
import tempfile
import threading

import pytest
import trio
import trio.testing
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from cognix._mail.gate import Decide, Invoke
from cognix._mail.thread import StopTurn, Submit
from cognix._store.database import Store
from tests.support import jobs
from tests.support.rig import SCREEN, Rig, settle


class Killed(BaseException):
    pass


def key_of(action):
    return action["call"]["arguments"].get("key")


class World:
    """A rig that is killed at its `fuse`-th step from now, and always comes back."""

    def __init__(self, folder, nursery):
        self.fuse, self.dead, self.deaths = None, False, 0
        self.confirmed, self.keys = set(), itertools.count()
        self.left_out = set()
        self.nursery = nursery
        self.answering = trio.Event()
        self.answering.set()
        world = self

        class MortalStore(Store):
            @contextlib.contextmanager
            def transaction(self, *, durable=True):
                with super().transaction(durable=False) as tx:
                    yield tx
                    world.step()
                world.step()

        @contextlib.asynccontextmanager
        async def around_the_change():
            self.step()
            await self.answering.wait()
            yield
            self.step()

        self.rig = Rig(folder, store_class=MortalStore, plugins=[jobs])
        self.rig.house.around = around_the_change
        nursery.start_soon(self.live)

    def step(self):
        if self.fuse is not None:
            self.fuse -= 1
            self.dead |= self.fuse < 0
        if self.dead:
            raise Killed

    async def live(self):
        while True:
            try:
                await self.rig.live()
            except* Killed:
                self.deaths += 1
            self.fuse, self.dead = None, False

    async def do(self, request, mailbox, fuse):
        """Ask, and wait only until nothing more can happen: a dead service never answers."""
        self.fuse = fuse
        await getattr(self.rig.runtime, mailbox).send(request)
        await settle()

    async def send(self, fuse=None):
        await self.do(Submit("Hello"), "thread", fuse)

    async def call(self, tool, fuse=None, key=None):
        arguments = {"key": key or f"key{next(self.keys)}", "value": 1}
        await self.do(Invoke(self.rig.principal, tool, arguments), "gate", fuse)

    async def plan(self, fuse=None, keys=None):
        keys = keys or [f"key{next(self.keys)}" for _ in range(2)]
        calls = [*jobs.setting(*keys[:1]), *jobs.setting(*keys[1:], tool="order")]
        await self.do(Invoke(self.rig.principal, "job", {"calls": calls}), "gate", fuse)

    async def decide(self, decision, index, fuse=None, skip=()):
        if known := self.rig.actions:
            action = known[-1 - index % len(known)]
            in_time = (action["expires_at"] or "") > self.rig.now().isoformat()
            if decision == "confirm" and action["state"] == "pending" and in_time:
                self.confirmed.add(action["id"])
                self.left_out |= {key_of(action["steps"][at]) for at in skip if action["steps"]}
            skip = skip if action["steps"] else ()
            await self.do(Decide(action["id"], decision, SCREEN, skip), "gate", fuse)

    async def confirm_again_while_it_runs(self, fuse):
        self.answering = trio.Event()
        await self.decide("confirm", 0)
        await self.decide("confirm", 0)
        self.fuse = fuse
        self.answering.set()
        await settle()

    async def repeat(self, fuse):
        if (known := self.rig.actions) and known[-1]["steps"]:
            await self.plan(fuse, [*map(key_of, known[-1]["steps"])])
        elif known:
            call = known[-1]["call"]
            await self.call(call["tool"], fuse, call["arguments"]["key"])

    async def end_run(self, outcome, fuse=None):
        self.fuse = fuse
        if self.rig.orders:
            await self.rig.end(outcome)

    async def stop(self, fuse):
        await self.do(StopTurn(self.rig.thread["turn"] or ""), "thread", fuse)

    async def wait(self, seconds, fuse):
        self.fuse = fuse
        await trio.sleep(seconds)
        await settle()

    async def restart(self, fuse):
        self.fuse = fuse
        self.rig.life.cancel()
        await settle()

    async def check(self):
        actions, runs = self.rig.actions, self.rig.house.runs
        calls = [
            {**action, **step, "in_plan": bool(step)}
            for action in actions
            for step in action["steps"] or [{}]
        ]
        for (tool, key), count in runs.items():
            same = [a for a in calls if key_of(a) == key]
            started = [a for a in same if a["state"] in ("applied", "undone", "unknown")]
            assert tool != "demolish", "class 3 ran"
            assert count <= len(started), "a call ran twice, or with no saved intent"
            if key in self.left_out and len(same) == 1:
                raise AssertionError("a step ran that was left out")
            if tool == "order" or any(a["in_plan"] for a in same):
                assert {a["id"] for a in started} <= self.confirmed, "it ran unconfirmed"
        for action in actions:
            assert action["state"] != "running", "an action is stuck"
            ends = [it["state"] for it in action["steps"] if it["state"] != "skipped"]
            assert "applied" not in ends[([*ends, "cancelled"]).index("cancelled") :], "it went on"
        for action in calls:
            ran = runs[action["call"]["tool"], key_of(action)]
            assert action["state"] not in ("running", "undoing"), "a step is stuck"
            if action["state"] == "pending":
                assert action["expires_at"] > self.rig.now().isoformat(), "a card outlived its time"
            assert ran or action["state"] != "applied", "a receipt claims what never ran"
        state, waiting = self.rig.thread["state"], [a for a in actions if a["state"] == "pending"]
        assert (state == "waiting_approval") == bool(waiting)
        if state == "working":
            assert self.rig.orders[-1].reply.wanted, "a turn is stuck"


fuses = st.none() | st.integers(0, 9)


class GateMachine(RuleBasedStateMachine):
    """Hypothesis is synchronous, so the world runs in a trio thread of its own."""

    def __init__(self):
        super().__init__()
        started = queue.Queue()

        async def main():
            with tempfile.TemporaryDirectory() as folder:
                async with trio.open_nursery() as nursery:
                    self.world = World(folder, nursery)
                    await settle()
                    await self.world.send()
                    started.put(trio.lowlevel.current_trio_token())

        self.clock = trio.testing.MockClock()
        self.thread = threading.Thread(target=lambda: trio.run(main, clock=self.clock))
        self.thread.start()
        self.token = started.get(timeout=60)

    def run(self, function, *arguments):
        trio.from_thread.run(function, *arguments, trio_token=self.token)

    def teardown(self):
        trio.from_thread.run_sync(self.world.nursery.cancel_scope.cancel, trio_token=self.token)
        self.thread.join()

    @rule(fuse=fuses)
    def send(self, fuse):
        self.run(self.world.send, fuse)

    @rule(tool=st.sampled_from(["order", "order", "dim", "demolish"]), fuse=fuses)
    def call(self, tool, fuse):
        self.run(self.world.send)
        self.run(self.world.call, tool, fuse)

    @rule(skip=st.sampled_from([(), (), [0], [1]]), fuse=fuses | st.integers(0, 20))
    def plan_and_perhaps_confirm(self, skip, fuse):
        self.run(self.world.send)
        self.run(self.world.plan)
        if fuse != 0:
            self.run(self.world.decide, "confirm", 0, fuse, skip)

    @rule(fuse=fuses)
    def repeat_the_last_call(self, fuse):
        self.run(self.world.repeat, fuse)

    @rule(slow_host=st.booleans(), fuse=fuses)
    def raise_a_card_and_confirm_it_twice(self, slow_host, fuse):
        self.call("order", None)
        if slow_host:
            self.run(self.world.confirm_again_while_it_runs, fuse)
        else:
            self.confirm(0, fuse)
            self.confirm(0, None)

    @rule(index=st.integers(0, 2), fuse=fuses)
    def confirm(self, index, fuse):
        self.run(self.world.decide, "confirm", index, fuse)

    @rule(decision=st.sampled_from(["deny", "undo", "stop"]), index=st.integers(0, 2), fuse=fuses)
    def deny_or_undo(self, decision, index, fuse):
        self.run(self.world.decide, decision, index, fuse)

    @rule(outcome=st.sampled_from(["completed", "failed", "limit"]), fuse=fuses)
    def end_run(self, outcome, fuse):
        self.run(self.world.end_run, outcome, fuse)

    @rule(fuse=fuses)
    def stop(self, fuse):
        self.run(self.world.stop, fuse)

    @rule(seconds=st.sampled_from([50, 2000]), fuse=fuses)
    def wait(self, seconds, fuse):
        trio.from_thread.run_sync(self.clock.jump, seconds, trio_token=self.token)
        self.run(self.world.wait, 0, fuse)

    @rule(fuse=fuses)
    def restart(self, fuse):
        self.run(self.world.restart, fuse)

    @invariant()
    def the_promises_hold(self):
        self.run(self.world.check)


@pytest.mark.slow
@pytest.mark.invariant(7, 13, 14, 15, 37)
def test_in_any_order_of_steps_and_deaths():
    budget = settings(max_examples=40, stateful_step_count=25)
    run_state_machine_as_test(GateMachine, settings=budget)


ENDINGS = {
    "card": {("undone", 2), ("unknown", 0), ("unknown", 1), ("unknown", 2), ("applied", 1)},
    "plan": {
        ("applied", 2),
        *itertools.product(["undone"], [2, 3, 4]),
        *itertools.product(["unknown"], range(5)),
    },
}


@pytest.mark.invariant(14, 37)
@pytest.mark.parametrize("kind", ENDINGS)
async def test_with_a_death_at_every_single_step(tmp_path, autojump_clock, kind):
    endings = set()
    for fuse in itertools.count():
        (folder := tmp_path / str(fuse)).mkdir()
        async with trio.open_nursery() as nursery:
            world = World(folder, nursery)
            await settle()
            await world.send(fuse)
            for action, *arguments in (
                (world.call, "order") if kind == "card" else (world.plan,),
                (world.decide, "confirm", 0),
                (world.decide, "confirm", 0),
                (world.end_run, "completed"),
                (world.decide, "undo", 0),
            ):
                await action(*arguments, world.fuse)
                await world.check()
            await world.restart(None)
            await world.check()
            endings |= {(a["state"], world.rig.house.runs.total()) for a in world.rig.actions}
            nursery.cancel_scope.cancel()
        if not world.deaths:
            break

    assert endings == ENDINGS[kind]
