"""Runs a script in Monty: a Python with no files, network or environment, in its own process."""

import contextlib
import inspect
import os
import signal
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

import pydantic_monty as monty
import trio

from cognix.plugin import Json, ToolError

CPU_SECONDS = 10
MEMORY_BYTES = 256 * 2**20
_LIMITS: monty.ResourceLimits = {
    "max_feed_duration_secs": CPU_SECONDS,
    "max_memory": MEMORY_BYTES,
    "max_suspensions": 10_000,  # the gate has the limits on calls
    "max_total_sleep_secs": 0,
}
_ERROR_CHARACTERS = 1000
_AT_ONCE = trio.lowlevel.RunVar[trio.CapacityLimiter]("scripts at once")

Door = Callable[..., Awaitable[Json]]


async def interpret(code: str, doors: Mapping[str, Door], most_printed: int) -> tuple[object, str]:
    """The value of its last expression, and what it printed. Cancelling this kills it."""
    printed, workers = monty.CollectString(most_printed), list[int]()
    functions = {name: partial(_pass_through, name, door) for name, door in doors.items()}

    def run() -> object:
        with monty.Monty(min_processes=0) as pool, pool.checkout(limits=_LIMITS) as session:
            workers.extend(filter(None, [session.worker_pid]))
            try:
                trio.from_thread.check_cancelled()
                return session.feed_run(code, external_lookup=functions, print_callback=printed)
            finally:
                workers.clear()

    async def kill_when_cancelled() -> None:
        try:
            await trio.sleep_forever()
        finally:
            for worker in workers:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL)

    failure = None
    async with trio.open_nursery() as tasks:
        tasks.start_soon(kill_when_cancelled)
        try:
            value = await trio.to_thread.run_sync(run, limiter=_limiter())
        except monty.MontyError as error:
            failure = _explained(error, most_printed)
        tasks.cancel_scope.cancel()
    await trio.lowlevel.checkpoint()
    if failure:
        raise ToolError(failure)
    return value, printed.output


def _limiter() -> trio.CapacityLimiter:
    """A brain may send many scripts at once, and each may take all of its memory."""
    _AT_ONCE.set(limiter := _AT_ONCE.get(trio.CapacityLimiter(2)))
    return limiter


def _pass_through(name: str, door: Door, *arguments: object, **keywords: object) -> Json:
    try:
        inspect.signature(door).bind(*arguments, **keywords)
    except TypeError as error:
        raise TypeError(f"{name}(): {error}") from None
    try:
        return trio.from_thread.run(partial(door, *arguments, **keywords))
    except ToolError as error:
        raise RuntimeError(str(error)) from None


def _explained(error: monty.MontyError, most_printed: int) -> str:
    """The line and the cause, with the limit if that is what it met."""
    if not isinstance(error, monty.MontyRuntimeError | monty.MontySyntaxError):
        return f"The script was ended: {error}. It may compute for {CPU_SECONDS} seconds."
    frames = error.traceback()
    place = f" at line {frames[-1].line}" if frames else ""
    advice: dict[type[BaseException], str] = {
        TimeoutError: f" It may compute for {CPU_SECONDS} seconds, and cannot sleep.",
        MemoryError: f" It has {MEMORY_BYTES >> 20} MiB, and may print {most_printed:,} bytes.",
        ModuleNotFoundError: " Do without it: most of the standard library is absent.",
    }
    cause = str(error)[:_ERROR_CHARACTERS].rstrip(".")
    return f"The script failed{place}. {cause}.{advice.get(type(error.exception()), '')}"
