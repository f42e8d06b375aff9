"""The driver actor. It keeps at most one CLI warm, and hands it the thread's runs."""

from typing import assert_never

import trio

from cognix._errors import Refusal
from cognix._parts import Parts
from cognix._thread.intake import obstacle
from cognix.plugin import Ended

from .mail import Answer, DriverMail, Errand, Halt, Recheck, Retire, Warm
from .plan import Plan
from .session import WarmSession

_REPLACED = Ended("failed", "The brain was restarted.")


async def run_driver(parts: Parts) -> None:
    async with trio.open_nursery() as tasks:
        driver = Driver(parts, tasks)
        async for message in parts.driver:
            driver.handle(message)


class Driver:
    def __init__(self, parts: Parts, tasks: trio.Nursery) -> None:
        self._parts = parts
        self._tasks = tasks
        self._session: WarmSession | None = None
        self._only_one = trio.Lock()
        self._halted: str | None = None

    def handle(self, message: DriverMail) -> None:
        session = self._session
        order = session.order if session and session.is_open else None
        match message:
            case Answer() if message.turn == self._halted:  # the stop overtook it
                message.reply.give(Ended("interrupted"))
            case Answer() | Errand():
                self._session_for(Plan.now(self._parts, message.brain)).take(message)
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

    def _current_plan(self) -> Plan | None:
        parts = self._parts
        if not (name := parts.brain_name()) or obstacle(parts.store, parts.settings.current, name):
            return None
        try:
            return Plan.now(parts, parts.brains.require(name))
        except Refusal:
            return None

    def _session_for(self, plan: Plan) -> WarmSession:
        old = self._session
        if old and old.is_open and old.plan == plan and not old.order:
            return old
        if old:
            old.end(_REPLACED)
        self._session = WarmSession(self._parts, plan)
        self._tasks.start_soon(self._session.live, self._only_one)
        return self._session
