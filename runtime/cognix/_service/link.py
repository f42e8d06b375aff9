"""What the service lends to the part of a surface or a host that lives inside it."""

from __future__ import annotations

import json
import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import trio
from attrs import define

from cognix._home.config import Config, plugin_table
from cognix._home.folders import Home
from cognix._model.convert import records
from cognix._model.errors import describe
from cognix._model.json_values import dumps, storable
from cognix._store import agents
from cognix._store.database import Store, Transaction
from cognix._store.outbox import Entry, Outbox
from cognix._store.settings import SettingsTable
from cognix._store.state import Slot
from cognix._watchlist.watchlist import WatchList
from cognix.plugin import Delivery, Files, Json, JsonObject, redact

if TYPE_CHECKING:
    from cognix.client import Client

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 300.0
_LONGEST_SLEEP = 60.0


@define
class ServiceLink:
    """The `Link` of one surface or host."""

    _name: str
    _home: Home
    _config: Config
    url: str
    _store: Store
    _settings: SettingsTable
    _outbox: Outbox
    _watches: WatchList
    files: Files
    _latest: str | None = None
    """The state as it was last saved, which a locked database may not have yet."""
    _said: str | None = None
    _undelivered: str | None = None

    @property
    def _state(self) -> Slot[dict[str, Json]]:
        return Slot(f"channel.{self._name}", dict[str, Json])

    @property
    def problem(self) -> str | None:
        return self._said or self._undelivered

    @property
    def folder(self) -> Path:
        self._home.create()
        folder = self._home.plugins_dir / self._name
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def config(self, record: type[T]) -> T | None:
        return plugin_table(self._config, self._home.config, self._name, record)

    def connect(self) -> AbstractAsyncContextManager[Client]:
        from cognix.client import connect

        return connect(surface=self._name, home=self._home.data_dir)

    def load(self) -> Json:
        if self._latest is not None:
            return json.loads(self._latest)
        return (self._state.read(self._store) or {}).get("state")

    def save(self, state: Json) -> None:
        text = dumps(records.unstructure(state))

        def write(tx: Transaction) -> None:
            self._state.write(tx, {"state": json.loads(text)})
            tx.emit("channel.changed", {"id": self._name})

        self._store.write_soon(write)
        self._latest = text

    def complain(self, problem: str | None) -> None:
        problem = problem and storable(redact(problem))
        if problem and problem != self._said:
            log.warning("%s: %s", self._name, problem)
        self._said = problem

    def subscribe(self, wanted: bool) -> None:
        self._outbox.subscribe(self._name, wanted=wanted)

    async def deliver(self, send: Callable[[Delivery], Awaitable[None]]) -> None:
        pause = FIRST_PAUSE
        while True:
            entry = await self._next_entry()
            try:
                await send(Delivery(entry.event, entry.data, self._is_silent(entry)))
            except Exception as error:
                problem = f"A delivery failed, and will be tried again. {describe(error)}"
                if problem != self._undelivered:
                    log.warning("%s: %s", self._name, problem)
                self._undelivered = problem
                await trio.sleep(pause)
                pause = min(pause * 2, LONGEST_PAUSE)
            else:
                self._undelivered, pause = None, FIRST_PAUSE
                await self._store.writable()
                self._outbox.remove(self._name, entry)

    async def _next_entry(self) -> Entry:
        outbox, now = self._outbox, self._store.now
        await trio.lowlevel.checkpoint()
        while not (entry := outbox.first(self._name)):
            due = outbox.next_due(self._name)
            seconds = min((due - now()).total_seconds(), _LONGEST_SLEEP) if due else math.inf
            with trio.move_on_after(max(seconds, 0.001)):
                await outbox.filled.wait()
        return entry

    def _is_silent(self, entry: Entry) -> bool:
        notice = entry.data.get("notice") or {}
        settings = self._settings.current
        quiet = settings.quiet_until(self._store.now()) and not notice.get("urgent")
        if settings.paused:
            return bool(quiet or notice)
        return bool(quiet or notice.get("silent") or self._has_its_own_notice(entry.data))

    def _has_its_own_notice(self, message: JsonObject) -> bool:
        """The end of a watched agent is a note and then a notice, and one sound is enough."""
        if message.get("kind") != "agent_ended":
            return False
        agent = agents.get(self._store, message["agent"])
        wanting = self._watches.wanting(f"agent.{agent.state}", agent.name) if agent else []
        return any(it.channels is None or self._name in it.channels for it in wanting)
