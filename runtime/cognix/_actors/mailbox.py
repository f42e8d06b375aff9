"""A typed mailbox, and messages that expect an answer."""

from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, Generic, Protocol, Self, TypeVar

import trio
from attrs import field, frozen

from cognix._model.errors import RequestError

M = TypeVar("M")
M_contra = TypeVar("M_contra", contravariant=True)
T = TypeVar("T")


class Reply(Generic[T]):
    """Carries one answer back. The first answer stands."""

    _outcome: T | Exception

    def __init__(self) -> None:
        self._given = trio.Event()
        self.wanted = True
        """False once it is answered, or the asker has stopped waiting."""

    def give(self, outcome: T | Exception) -> None:
        if self.wanted:
            self._outcome, self.wanted = outcome, False
            self._given.set()

    async def wait(self) -> T:
        try:
            await self._given.wait()
        finally:
            self.wanted = False
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


class Address(Protocol[M_contra]):
    async def send(self, message: M_contra) -> None: ...

    def overtake(self, message: M_contra) -> None: ...


@frozen
class Request(Generic[T]):
    """A message whose sender waits for a `T`."""

    reply: Reply[T] = field(factory=Reply, init=False, eq=False, repr=False)

    async def ask(self, actor: Address[Self], *, urgent: bool = False) -> T:
        if urgent:
            actor.overtake(self)
        else:
            await actor.send(self)
        return await self.reply.wait()


class Mailbox(Generic[M]):
    """An actor's address, which outlives the actor's crashes. Messages arrive in order.

    `ready` is awaited just before each message is handed over, since a handler cannot wait.
    """

    def __init__(
        self, capacity: int = 64, *, ready: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        self._capacity = capacity
        self._ready = ready
        self._waiting: deque[M] = deque()
        self._stops: deque[M] = deque()
        self._senders = trio.lowlevel.ParkingLot()
        self._receiver = trio.lowlevel.ParkingLot()
        self._open: list[Reply[Any]] = []
        self.closed_because: str | None = None

    async def send(self, message: M) -> None:
        """Wait for room. All that a client or a CLI can send without limit goes this way."""
        await trio.lowlevel.checkpoint_if_cancelled()
        while len(self._waiting) >= self._capacity:
            await self._senders.park()
        self.post(message)
        await trio.lowlevel.cancel_shielded_checkpoint()

    def post(self, message: M) -> None:
        """Join the line without waiting: for a handler that tells what its own commit did."""
        self._put(self._waiting, message)

    def nudge(self, message: M) -> None:
        """As `post`, for a message that means "look again": one in the line is enough."""
        if message not in self._waiting:
            self.post(message)

    def overtake(self, message: M) -> None:
        """Go ahead of the line, however long it is. Only for stopping something."""
        self._put(self._stops, message)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> M:
        await trio.lowlevel.checkpoint()
        while not (self._stops or self._waiting):
            await self._receiver.park()
        await self.wait_until_ready()
        if self._stops:
            return self._stops.popleft()
        self._senders.unpark_all()
        return self._waiting.popleft()

    async def wait_until_ready(self) -> None:
        if self._ready:
            await self._ready()

    def fail(self, reason: str) -> None:
        """Drop every waiting message and fail every open request."""
        self._stops.clear()
        self._waiting.clear()
        self._senders.unpark_all()
        for reply in self._open:
            reply.give(RequestError("unavailable", reason))

    def _put(self, line: deque[M], message: M) -> None:
        if isinstance(message, Request):
            self._open = [*(reply for reply in self._open if reply.wanted), message.reply]
            if self.closed_because:
                message.reply.give(RequestError("unavailable", self.closed_because))
        if not self.closed_because:
            line.append(message)
            self._receiver.unpark()
