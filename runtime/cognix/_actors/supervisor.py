"""Runs each actor, and runs it again when it crashes."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any, Literal, Protocol, TypeVar

import trio

from cognix._model.errors import first_of
from cognix.plugin import redact

from .mailbox import Mailbox

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 30.0
CRASHES_UNTIL_DOWN = 5
HEALTHY_AFTER = 60.0


M = TypeVar("M")


class Actor(Protocol):
    async def run(self) -> None:
        """Rebuild from the store, and then handle the mailbox for ever."""


async def run_actor(
    build: Callable[[trio.Nursery, Mailbox[M]], Actor], mailbox: Mailbox[M]
) -> None:
    """One life of an actor. Its child tasks end with it."""
    async with trio.open_nursery() as tasks:
        await build(tasks, mailbox).run()


class Supervisor:
    """Keeps actors running, and knows how each stands."""

    def __init__(self) -> None:
        self.states: dict[str, Literal["running", "restarting", "down"]] = {}

    async def supervise(
        self, name: str, mailbox: Mailbox[Any] | None, actor: Callable[[], Awaitable[None]]
    ) -> None:
        """Call `actor` for ever. Each call must rebuild its state from the store.

        One that keeps crashing is down: its requests fail at once, and it is still tried
        now and then, since the cause (a full disk, say) may pass.
        """
        crashes, mailbox = 0, mailbox or Mailbox()
        while True:
            self.states[name] = "running"
            mailbox.closed_because = None
            started = trio.current_time()
            try:
                await mailbox.wait_until_ready()
                await actor()
                raise RuntimeError("it returned")
            except Exception as error:
                log.exception("The %s crashed", name)
                cause = first_of(error)
                reason = redact(f"Cognix's {name} failed: {str(cause) or type(cause).__name__}.")
            crashes = 1 if trio.current_time() - started > HEALTHY_AFTER else crashes + 1
            mailbox.fail(reason)
            if crashes >= CRASHES_UNTIL_DOWN:
                self.states[name] = "down"
                mailbox.closed_because = reason
            else:
                self.states[name] = "restarting"
            await trio.sleep(min(FIRST_PAUSE * 2 ** min(crashes - 1, 16), LONGEST_PAUSE))
