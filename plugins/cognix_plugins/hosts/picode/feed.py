"""Follows the daemon's change feed.

That feed drops frames without a word, cuts a long replay short, and never replays an agent's live
state. So a jump in the ids means connecting again, and each connection lists the agents afresh.
"""

import math

import trio
from attrs import Factory, define

from cognix.plugin import Json, JsonObject, Publish, Report, ToolError

from . import things
from .daemon import Daemon
from .tracker import Tracker

SETTLE_SECONDS = 0.5
"""For the events that tell a stop or a crash from a finish, which come just after it."""
CONNECTION_SECONDS = 120.0
"""No later id gives away a lost last frame. A new connection replays it."""
_REPLAY_LIMIT = 5000


async def follow(daemon: Daemon, cursor: Json, publish: Publish) -> None:
    identity = daemon.address.identity
    if not (cursor and cursor["picode"] == identity):
        cursor = {"picode": identity, "boot": None, "after": 0, "states": {}}
    tracker = Tracker(daemon.address, dict(cursor["states"]))
    follower = _Follower(daemon, publish, tracker, cursor["boot"], cursor["after"])
    while True:
        await follower.connect()


@define
class _Follower:
    daemon: Daemon
    publish: Publish
    tracker: Tracker
    boot: str | None
    """The daemon's boot when its agents were last listed."""
    after: int
    _unsaved: list[Report] = Factory(list)

    async def connect(self) -> None:
        """Returns when it is time to connect again, and raises `ToolError` on a failure."""
        sender, frames = trio.open_memory_channel[tuple[str, Json]](math.inf)

        async def receive() -> None:
            with sender:
                try:
                    await self.daemon.events(self.after, sender)
                except ToolError as error:
                    sender.send_nowait(("error", error))

        failure = None
        async with trio.open_nursery() as nursery:
            nursery.start_soon(receive)
            try:
                await self._read(frames)
            except ToolError as error:
                failure = error  # raised in here, it would arrive as an exception group
            nursery.cancel_scope.cancel()
        if failure:
            raise failure

    async def _read(self, frames: trio.MemoryReceiveChannel[tuple[str, Json]]) -> None:
        match await frames.receive():
            case "hello", {"latest": int(latest), "bootId": str(boot)}:
                pass
            case "error", ToolError() as error:
                raise error
            case _:
                raise ToolError("That is not PiCode's change feed.")
        if not 0 < self.after <= latest:  # new, or the daemon was restored from a backup
            self.after = latest
        self.tracker.know(await things.fleet(self.daemon))
        await self._save()
        replayed, list_at = 0, trio.current_time() + SETTLE_SECONDS
        end_at = trio.current_time() + CONNECTION_SECONDS
        while trio.current_time() < end_at:
            after, frame = self.after, None
            with trio.move_on_at(min(list_at, end_at)):
                frame = await frames.receive()
            match frame:
                case None:
                    await self._list(boot)
                    list_at = math.inf
                case "error", ToolError() as error:
                    await self._save()
                    raise error
                case "reset", _:
                    self.after = latest
                case "change", {"id": int(number)} as event:
                    replayed += after < number <= latest
                    if not self._take(event, latest) or replayed == _REPLAY_LIMIT:
                        return
                case _:
                    pass
            if self.tracker.doubt:
                list_at = min(list_at, trio.current_time() + SETTLE_SECONDS)
            is_drained = not frames.statistics().current_buffer_used
            if self._unsaved or frame is None or (is_drained and self.after != after):
                await self._save()

    def _take(self, event: JsonObject, replay_end: int) -> bool:
        """False if events before this one were lost. Ids that a replay skips were never used."""
        if number := event["id"]:
            if number <= self.after:
                return True
            if number > max(self.after + 1, replay_end):
                return False
            self.after = number
        self._unsaved += self.tracker.heard(event, replayed=0 < number <= replay_end)
        return True

    async def _list(self, boot: str) -> None:
        fleet = await things.fleet(self.daemon)
        self._unsaved += self.tracker.listed(fleet, restarted=self.boot not in (None, boot))
        self.boot = boot

    async def _save(self) -> None:
        cursor = {"picode": self.daemon.address.identity, "boot": self.boot, "after": self.after}
        reports, self._unsaved = self._unsaved, []
        await self.publish(reports, cursor | {"states": dict(self.tracker.states)})
