"""One service for each home. The system frees the lock however its holder dies."""

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator
from typing import IO

from cognix._model.errors import StartupError

from .folders import Home

_TRIES = 5


@contextlib.contextmanager
def hold(home: Home) -> Iterator[None]:
    with home.lock_file.open("a+") as file:
        if not _take(file):
            raise StartupError(
                f"Another Cognix service{_holder(home)} already holds {home.data_dir}. "
                "Stop it with `cognix service stop`, or set COGNIX_HOME to another folder."
            )
        file.truncate(0)
        file.write(str(os.getpid()))
        file.flush()
        yield


def is_held(home: Home) -> bool:
    try:
        with home.lock_file.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _take(file: IO[str]) -> bool:
    for _ in range(_TRIES):  # a client that looks for a holder has the lock for an instant
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.02)
    return False


def _holder(home: Home) -> str:
    facts = []
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        facts.append(f"pid {int(home.lock_file.read_text())}")
        facts.append(json.loads(home.service_file.read_text())["url"])
    return f" ({', '.join(facts)})" if facts else ""
