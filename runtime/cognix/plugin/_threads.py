"""Keeps work on large texts from holding up the event loop."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_LARGE = 32_000


async def off_the_loop(size: int, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Call a pure function on `size` characters: in a thread if they are many, else at once."""
    import trio

    if size < _LARGE:
        return work(*arguments)
    return await trio.to_thread.run_sync(work, *arguments, abandon_on_cancel=True)
