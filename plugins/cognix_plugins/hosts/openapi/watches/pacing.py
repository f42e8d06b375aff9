"""Keeps the work on long lists from crowding out the owner's requests."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import trio

from cognix.plugin import off_the_loop

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_REST, _LONGEST_REST = 2.0, 0.1

_turn = trio.lowlevel.RunVar[trio.Lock | None]("watch work")


async def gently(size: int, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """As `off_the_loop`, but one at a time, and each rests for twice as long as it took.

    A thread alone is not enough: it holds the interpreter's lock for 5 ms at a time.
    """
    if not (lock := _turn.get(None)):
        _turn.set(lock := trio.Lock())
    async with lock:
        started = trio.current_time()
        done = await off_the_loop(size, work, *arguments)
        await trio.sleep(min(_REST * (trio.current_time() - started), _LONGEST_REST))
    return done
