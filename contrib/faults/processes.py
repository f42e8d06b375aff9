"""Finds the processes that the service has left behind."""

import contextlib
import ctypes
import os
import time
from typing import Literal

import psutil

from .deployment import SERVER

Role = Literal["cli", "server", "docs", "leader"]

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """From now on, whatever loses its parent becomes our child, so that nothing can slip away."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "Orphans cannot be adopted")


def clear_away(service: int | None, grace: float = 10) -> list[str]:
    """Kill, and name, each process that should not be there and does not go by itself."""
    deadline = time.monotonic() + grace
    while (strays := _strays(service)) and time.monotonic() < deadline:
        time.sleep(0.02)
    names = []
    for stray in strays:
        with contextlib.suppress(psutil.NoSuchProcess):
            names.append(f"{stray.pid} {stray.name()} ({stray.status()})")
            stray.kill()
    return names


def role(child: psutil.Process) -> Role:
    """Of a child of the service. A jump of the clock or a restart sets the docs' worker going."""
    words = child.cmdline()
    if child.name() == "sh":
        return "leader"
    if "cognix._service.docs_worker" in words:
        return "docs"
    return "server" if SERVER in words else "cli"


def _strays(service: int | None) -> list[psutil.Process]:
    """All below us but the service and the process group of its newest child in each role."""
    groups: dict[psutil.Process, int] = {}
    warm: dict[Role, tuple[float, int]] = {}
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
            if process.pid == service or _reaped(process):
                continue
            groups[process] = os.getpgid(process.pid)
            if process.ppid() == service and (which := role(process)) != "leader":
                warm[which] = max(warm.get(which, (0, 0)), (process.create_time(), groups[process]))
    kept = {group for _, group in warm.values()}
    return [process for process, group in groups.items() if group not in kept]


def _reaped(process: psutil.Process) -> bool:
    return process.ppid() == os.getpid() and os.waitpid(process.pid, os.WNOHANG)[0] != 0
