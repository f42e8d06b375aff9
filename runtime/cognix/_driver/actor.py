"""The driver actor."""

from collections.abc import Callable
from typing import assert_never

import trio
from attrs import Factory, define

from cognix._actors import Mailbox
from cognix._brains.choice import BrainChoice, SessionPlan
from cognix._limits import obstacle
from cognix._mail.driver import Answer, DriverMail, Errand, Halt, Recheck, Retire, Warm
from cognix._model.errors import RequestError
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix.plugin import Ended

from .session import WarmSession

_REPLACED = Ended("failed", "The brain was restarted.")


@define
class Driver:
    """The actor that keeps at most one CLI warm, and hands it the thread's runs."""

    _tasks: trio.Nursery
    _mailbox: Mailbox[DriverMail]
    _store: Store
    _settings: SettingsTable
    _brains: BrainChoice
    _new_session: Callable[[SessionPlan], WarmSession]
    _session: WarmSession | None = None
    _only_one: trio.Lock = Factory(trio.Lock)
    _halted: str | None = None

    async def run(self) -> None:
        async for message in self._mailbox:
            self._handle(message)

    def _handle(self, message: DriverMail) -> None:
        session = self._session
        order = session.order if session and session.is_open else None
        match message:
            case Answer() if message.turn == self._halted:  # the stop overtook it
                message.reply.give(Ended("interrupted"))
            case Answer() | Errand():
                self._session_for(self._brains.plan(message.brain)).take(message)
            case Halt(turn):
                self._halted = turn
                if session and order and order.turn == turn:
                    session.halt()
            case Warm():
                if not order and (plan := self._current_plan()):
                    self._session_for(plan)
            case Recheck():
                if session and not order and session.plan != self._current_plan():
                    session.end(_REPLACED)
            case Retire(reason):
                if session:
                    session.end(Ended("failed", reason))
            case _:
                assert_never(message)

    def _current_plan(self) -> SessionPlan | None:
        if not (name := self._brains.name) or obstacle(self._store, self._settings.current, name):
            return None
        try:
            return self._brains.plan(self._brains.catalog.require(name))
        except RequestError:
            return None

    def _session_for(self, plan: SessionPlan) -> WarmSession:
        old = self._session
        if old and old.is_open and old.plan == plan and not old.order:
            return old
        if old:
            old.end(_REPLACED)
        self._session = self._new_session(plan)
        self._tasks.start_soon(self._session.live, self._only_one)
        return self._session
