"""A bounded, typed mailbox, and messages that expect an answer."""

import contextlib
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, Generic, Protocol, Self, TypeVar

import trio
from attrs import field, frozen

from cognix._errors import Refusal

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
    """An actor's address. It outlives the actor's crashes.

    `ready` is awaited just before each message is handed over, since a handler cannot wait.
    """

    def __init__(
        self, capacity: int = 64, *, ready: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        self._ready = ready
        self._next: M | None = None
        self._sender, self._receiver = trio.open_memory_channel[M | None](capacity)
        self._urgent: deque[M] = deque()
        self._open: list[Reply[Any]] = []
        self.closed_because: str | None = None

    async def send(self, message: M) -> None:
        """Wait for room. For child tasks and outsiders, never for a mailbox loop."""
        if self._admit(message):
            await self._sender.send(message)

    def overtake(self, message: M) -> None:
        """Go to the front without waiting, even if the mailbox is full. For rare messages."""
        if self._admit(message):
            self._urgent.append(message)
            with contextlib.suppress(trio.WouldBlock):  # if it is full, nobody needs waking
                self._sender.send_nowait(None)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> M:
        await trio.lowlevel.checkpoint_if_cancelled()
        while self._next is None and not self._urgent:
            self._next = await self._receiver.receive()
        await self.wait_until_ready()
        if self._urgent:
            return self._urgent.popleft()
        message, self._next = self._next, None
        assert message is not None
        return message

    async def wait_until_ready(self) -> None:
        if self._ready:
            await self._ready()

    def fail(self, reason: str) -> None:
        """Drop every waiting message and fail every open request."""
        self._urgent.clear()
        self._next = None
        with contextlib.suppress(trio.WouldBlock):
            while True:
                self._receiver.receive_nowait()
        for reply in self._open:
            reply.give(Refusal("unavailable", reason))

    def _admit(self, message: M) -> bool:
        if isinstance(message, Request):
            self._open = [*(reply for reply in self._open if reply.wanted), message.reply]
            if self.closed_because:
                message.reply.give(Refusal("unavailable", self.closed_because))
        return not self.closed_because
