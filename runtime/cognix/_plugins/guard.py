"""Runs a plugin's code so that a hang costs only that plugin."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

HANG_SECONDS = 10.0
_TICKS = 100


def guarded(function: Callable[..., T], *arguments: object, **keywords: object) -> T:
    """Run a plugin's code in a thread that is left behind if it hangs.

    A slow machine is no hang. So the wait starts again whenever a module is imported, and it
    is counted in ticks, which stand still while this process does.
    """
    outcome = Future[T]()

    def work() -> None:
        try:
            outcome.set_result(function(*arguments, **keywords))
        except Exception as error:
            outcome.set_exception(error)
        except BaseException as error:
            outcome.set_exception(RuntimeError(f"it raised {error!r}"))

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    idle = 0
    while not outcome.done():
        if idle == _TICKS:
            raise TimeoutError(f"it did not answer in {HANG_SECONDS:g} seconds")
        modules = len(sys.modules)
        thread.join(HANG_SECONDS / _TICKS)
        idle = idle + 1 if len(sys.modules) == modules else 0
    return outcome.result()
