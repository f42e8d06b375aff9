"""The real thread, gate and watch engine, on trio's clock, with a puppet driver."""

import contextlib
import json
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import partial
from types import SimpleNamespace

import trio
import trio.testing

from cognix._driver import prompts
from cognix._home.config import BrainConfig, Config
from cognix._home.folders import Home
from cognix._mail.driver import Answer, Errand, Halt
from cognix._mail.gate import Decide, Invoke
from cognix._mail.thread import Heard, StopTurn, Submit
from cognix._mail.watch import OwnerInput
from cognix._model.convert import records
from cognix._plugins import Plugins
from cognix._service.runtime import Runtime
from cognix._store import actions
from cognix._store.database import Store
from cognix._timeline.cards import card
from cognix._timeline.view import thread_view
from cognix.plugin import (
    Conflict,
    Ended,
    HostConfig,
    Preview,
    Result,
    Risk,
    Surface,
    Text,
    Tool,
    ToolFamily,
    hookimpl,
    parameters,
)
from cognix_plugins.brains import acp
from cognix_plugins.hosts import local
from cognix_plugins.tools import artifacts, docs, memory, settings, state, watches
from cognix_plugins.watches import agents as agent_watches

EPOCH = datetime(2030, 1, 15, 12, tzinfo=UTC)
SCREEN = Surface(name="screen", confirms=Risk.CONSEQUENTIAL)


class House:
    """A host whose every tool sets a value: `peek`, `dim`, `order` and `demolish`, classes 0 to 3.

    It outlives the service's crashes, as a real host would.
    """

    def __init__(self):
        self.values = {}
        self.runs = Counter()
        self.risks = {"peek": 0, "dim": 1, "order": 2, "demolish": 3}
        self.reversible = True
        self.address = "here"
        self.around = contextlib.nullcontext

    @hookimpl
    def cognix_tool_families(self):
        return [ToolFamily("house", [self._tool(name) for name in self.risks])]

    def _tool(self, name):
        return Tool(
            name=name,
            description=name,
            parameters=parameters(key={"type": "string"}, value={}, optional=["value"]),
            risk=lambda arguments: self.risks[name],
            preview=self._preview,
            run=partial(self._run, name),
            undo=self._undo,
        )

    async def _preview(self, arguments):
        key, value = arguments["key"], arguments.get("value")
        before, after = {key: self.values.get(key)}, {key: value}
        return Preview(
            title=f"Set {key}",
            before=before,
            after=after,
            basis=self.address,
            reversible=self.reversible,
        )

    async def _run(self, name, call):
        key, value = call.arguments["key"], call.arguments.get("value")
        if name == "peek":
            return Result(self.values.get(key))
        async with self.around():
            self.runs[name, key] += 1
            old, self.values[key] = self.values.get(key), value
        return Result("set", undo=[key, old, value])

    async def _undo(self, saved):
        key, old, new = saved
        if self.values[key] != new:
            raise Conflict("It changed since.")
        async with self.around():
            self.runs["undo", key] += 1
            self.values[key] = old


class Rig:
    def __init__(self, folder, house=None, store_class=Store, plugins=(), kind="local"):
        self.home = Home.at(folder)
        self.house = house or House()
        self.store_class = store_class
        self.plugins, self.kind = plugins, kind
        self.skew = timedelta()
        self.orders = []
        self.obeys_stop = True
        self._zero = trio.current_time()

    def now(self):
        return EPOCH + self.skew + timedelta(seconds=trio.current_time() - self._zero)

    async def live(self, task_status=trio.TASK_STATUS_IGNORED):
        """One life of the service, until it is cancelled or killed."""
        modules = [acp, local, docs, state, settings, memory, artifacts, watches, agent_watches]
        modules += [self.house, *self.plugins]
        plugins = Plugins((str(n), lambda m=module: m) for n, module in enumerate(modules))
        brain = BrainConfig(protocol="acp", command=(sys.executable,), allow_unproven=True)
        host = HostConfig(kind=self.kind, token_file=self.home.data_dir / "host-token")
        config = Config(brain="one", brains={"one": brain, "two": brain}, host=host)
        self.life, self.over = trio.CancelScope(), trio.Event()
        try:
            with contextlib.closing(self.store_class(self.home.database, self.now)) as self.store:
                runtime = self.runtime = Runtime(
                    self.home, config, plugins, self.store, "http://test"
                )
                self.principal = runtime.tokens.issue("one", patience=60)
                with self.life:
                    async with trio.open_nursery() as nursery:
                        watch = runtime.supervisor.supervise
                        for name in "thread", "gate", "watches":
                            nursery.start_soon(runtime.actors()[name])
                        for name, attachment in runtime.attachments.all.items():
                            nursery.start_soon(watch, name, None, attachment.run)
                        nursery.start_soon(self._drive)
                        task_status.started()
        finally:
            self.over.set()

    async def _drive(self):
        async for message in self.runtime.driver:
            if isinstance(message, Answer | Errand):
                self.orders.append(message)
                self.principal.turn = message.turn
            elif isinstance(message, Halt) and self.obeys_stop and self.orders:
                self.orders[-1].reply.give(Ended("interrupted"))

    async def restart(self, *, down_for=0):
        self.life.cancel()
        await self.over.wait()
        self.skew += timedelta(seconds=down_for)
        await self.nursery.start(self.live)
        await settle()

    async def until(self, condition):
        """For work in a thread, which the mock clock cannot see."""
        while not condition():
            await trio.lowlevel.checkpoint()

    # The owner.

    async def send(self, text="Hello", **fields):
        self.runtime.watcher.nudge(OwnerInput())
        accepted = await Submit(text, **fields).ask(self.runtime.thread)
        await settle()
        return accepted.turn

    async def stop(self, turn):
        stopped = await StopTurn(turn).ask(self.runtime.thread, urgent=True)
        await settle()
        return stopped

    async def decide(self, decision, action=None, surface=SCREEN, **details):
        action = action or self.actions[-1]["id"]
        try:
            decided = await Decide(action, decision, surface, **details).ask(self.runtime.gate)
            return records.unstructure(card(self.store, decided))
        finally:
            await settle()

    async def set(self, **changes):
        self.runtime.settings.change(changes)
        await settle()

    async def show_up(self):
        self.runtime.watcher.nudge(OwnerInput())
        await settle()

    async def watch(self, kind, **fields):
        self.runtime.watcher.nudge(OwnerInput())
        added = await self.runtime.watches.put({"kind": kind, **fields})
        await settle()
        return added

    @property
    def notices(self):
        return [text for role, text in self.said if role == "notice"]

    @property
    def thread(self):
        return thread_view(self.store, 1000, None)

    @property
    def said(self):
        return [(message["role"], message["text"]) for message in self.thread["messages"]]

    def reply(self, turn):
        mine = [message for message in self.thread["messages"] if message["turn"] == turn]
        return next(m for m in mine if m["role"] == "assistant" or m["outcome"])

    @property
    def actions(self):
        found = actions.latest(self.store, 1000, state=None, before=None)
        return [records.unstructure(card(self.store, action)) for action in found]

    def everything_stored(self):
        return b"".join(path.read_bytes() for path in self.home.data_dir.glob("cognix.db*"))

    # The brain.

    @property
    def prompt(self):
        """What a brain with no history would be sent for the last run."""
        return prompts.prompt(self.store, self.orders[-1], 0)

    async def say(self, *pieces):
        for piece in pieces:
            said = Text(piece) if isinstance(piece, str) else piece
            await self.runtime.thread.send(Heard(self.orders[-1].turn, said))
        await settle()

    async def end(self, outcome="completed", *details):
        self.principal.turn = None
        self.orders[-1].reply.give(Ended(outcome, *details))
        await settle()

    async def call(self, tool, **arguments):
        answer = await Invoke(self.principal, tool, arguments).ask(self.runtime.gate)
        return json.loads(answer.text)

    async def begin_call(self, tool, **arguments):
        """Start a call that will be held. Its `answer` is filled in when it comes."""
        held = SimpleNamespace(answer=None, scope=trio.CancelScope())

        async def call():
            with held.scope:
                held.answer = await self.call(tool, **arguments)

        self.nursery.start_soon(call)
        await settle()
        return held

    async def park(self, tool="order", **arguments):
        """A turn that waits on a card, whose brain was told "pending" and has finished."""
        turn = await self.send()
        answer = await self.call(tool, **(arguments or {"key": "sofa", "value": 1}))
        assert answer["status"] == "pending", answer
        await self.end()
        return turn


async def settle():
    await trio.testing.wait_all_tasks_blocked()


@contextlib.asynccontextmanager
async def open_rig(folder, **options):
    async with trio.open_nursery() as nursery:
        rig = Rig(folder, **options)
        rig.nursery = nursery
        await nursery.start(rig.live)
        await settle()
        yield rig
        nursery.cancel_scope.cancel()
