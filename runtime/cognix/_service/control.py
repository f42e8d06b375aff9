"""The process that holds a home, seen from outside: finding it, asking it, and ending it."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from cognix._home.folders import Home
from cognix._home.lock import is_held
from cognix._model.errors import StartupError
from cognix.client import ApiError, NotRunningError
from cognix.client._exchange import Address, Exchange
from cognix.plugin import JsonObject

STOP_SECONDS = 20
_ANSWER_SECONDS = 60
_POLL_SECONDS = 0.05


def holder(home: Home) -> int | None:
    """The pid in the lock file, if it really has that file: a number alone may be stale."""
    with contextlib.suppress(OSError, ValueError):
        pid = int(home.lock_file.read_text())
        if is_held(home) and _has_open(pid, home.lock_file):
            return pid
    return None


def end(home: Home) -> None:
    """Return once nothing holds the home. A service that was killed loses nothing."""
    for how in (signal.SIGTERM, signal.SIGKILL):
        wait_until(lambda: not is_held(home) or holder(home) is not None, 1)  # it may be starting
        if pid := holder(home):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)
            wait_until(lambda: not is_held(home), STOP_SECONDS)
    if is_held(home):
        raise StartupError(
            f"Something holds {home.lock_file} that cannot be stopped from here. It may run in a "
            "container, or as another user: stop it there."
        )


def get(address: Address, route: str) -> JsonObject:
    try:
        content: JsonObject = Exchange(address, _ANSWER_SECONDS).run("GET", route).content
    except (ApiError, NotRunningError):
        raise StartupError(
            f"The service (pid {address.pid}) failed to answer `GET {route}`. "
            "`cognix service stop` ends it."
        ) from None
    return content


def wait_until(condition: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _has_open(pid: int, file: Path) -> bool:
    if not Path("/proc/self/fd").exists():  # macOS
        found = subprocess.run(["/usr/sbin/lsof", "-t", file], capture_output=True, text=True)
        return str(pid) in found.stdout.split()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):  # closed since the listing
            if descriptor.samefile(file):
                return True
    return False
