"""A host with a change feed and a gauge to poll, and two channels, for the watch engine."""

import contextlib
from functools import partial

import trio

from cognix._watchlist.agent_reports import agent_report
from cognix.plugin import (
    Attachment,
    Host,
    HostKind,
    Report,
    Risk,
    Surface,
    ToolError,
    WatchKind,
    hookimpl,
)
from tests.support.rig import open_rig, settle


class World:
    """It outlives the service's crashes, as the real ones would."""

    def __init__(self):
        self.log = []
        self.feed_is_up = True
        self.overlap = 0
        """How many old events the feed sends again when it is resumed."""
        self.followers = 0
        self.gauge = "low"
        self.polls = 0
        self.delivered = {"phone": [], "pager": []}
        self.dead = set()
        self._changed = trio.Event()

    async def agent(self, name, state, detail=""):
        self.log.append(agent_report(name, name, state, detail, str(len(self.log))))
        await self.stir()

    async def stir(self):
        self._changed.set()
        self._changed = trio.Event()
        await settle()

    def texts(self, channel="phone"):
        return [it.data["text"] for it in self.delivered[channel] if it.data.get("notice")]

    @hookimpl
    def cognix_hosts(self):
        gauge = WatchKind(name="gauge", description="", title=lambda _: "Gauge", poll=self._poll)
        host = Host(title="World", feed=self._follow, watch_kinds=[gauge])
        return [HostKind(name="world", open=lambda config: host)]

    @hookimpl
    def cognix_surfaces(self):
        return [
            Surface(name=name, confirms=Risk.READ, attach=partial(self._attach, name))
            for name in self.delivered
        ]

    async def _follow(self, cursor, publish):
        at = len(self.log) if cursor is None else max(cursor - self.overlap, 0)
        self.followers += 1
        try:
            while self.feed_is_up:
                changed, fresh, at = self._changed, self.log[at:], len(self.log)
                await publish(fresh, at)
                await changed.wait()
            raise ToolError("The world is down.")
        finally:
            self.followers -= 1

    async def _poll(self, fields):
        self.polls += 1
        if isinstance(self.gauge, Exception):
            raise self.gauge
        tone = "problem" if self.gauge == "high" else "recovery"
        return [Report(subject="", state=self.gauge, text=f"It is {self.gauge}", tone=tone)]

    def _attach(self, name, link):
        async def send(delivery):
            if name in self.dead:
                raise OSError("no signal")
            self.delivered[name].append(delivery)

        link.subscribe(True)
        return Attachment(run=partial(link.deliver, send), is_channel=True)


@contextlib.asynccontextmanager
async def open_world(folder, **options):
    world = World()
    async with open_rig(folder, plugins=[world], kind="world", **options) as rig:
        rig.world = world
        await rig.set(timezone="UTC")
        yield rig
        assert not rig.runtime.status.health()["problems"]
        assert {*rig.runtime.supervisor.states.values()} == {"running"}
