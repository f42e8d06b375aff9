"""A CLI process that cannot outlive the service, and the lines that it writes."""

import codecs
import contextlib
import os
import re
import signal
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

import trio

from cognix.plugin import BrainError, redact

MAX_FRAME_BYTES = 32 * 2**20
TERM_GRACE = 1.0
LOOPBACK = "127.0.0.1,localhost"

# Leads the CLI's process group and waits on a pipe that only the service holds. However the
# service ends, SIGKILL included, the pipe closes and the whole group goes. Since the leader is
# our own unreaped child, the group's id cannot pass to a stranger while we may signal it.
_LIFELINE = """
trap '' TERM INT HUP
read pid seconds && { read _; kill -TERM "$pid"; }
while [ "${seconds:-0}" -gt 0 ] && kill -0 "$pid"; do sleep 1; seconds=$((seconds - 1)); done
kill -KILL 0
"""
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# A log entry's level: first in the line, after a time or a logger's name, in brackets, or a field.
_LEVEL = re.compile(
    r"""(?:^|\d[Zz]?\]? +| [-|] |\[|\blevel"?[=:] ?"?)"""
    r"(trace|debug|info|warn(?:ing)?|error|fatal|critical)\b",
    re.IGNORECASE,
)


@contextlib.asynccontextmanager
async def open_process(
    argv: Sequence[str], *, env: Mapping[str, str], cwd: Path, grace: int = 0
) -> AsyncIterator[trio.Process]:
    """Start a process in a group of its own; on the way out, end the group and reap it.

    If the service is killed, the process gets SIGTERM and has `grace` seconds to leave.
    """
    lifeline = await trio.lowlevel.open_process(
        ("/bin/sh", "-c", _LIFELINE),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        process_group=0,
    )
    try:
        try:
            process = await trio.lowlevel.open_process(
                argv,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=env,
                cwd=cwd,
                process_group=lifeline.pid,
            )
        except OSError as error:
            raise BrainError(f"{argv[0]} could not be started: {error.strerror}.") from error
        try:
            if grace and lifeline.stdin:
                await lifeline.stdin.send_all(f"{process.pid} {grace}\n".encode())
            yield process
        finally:
            await _end(process, lifeline.pid, TERM_GRACE)
    finally:
        await _end(lifeline, lifeline.pid, 0)


async def _end(process: trio.Process, group: int, grace: float) -> None:
    with trio.CancelScope(shield=True):
        _signal(group, signal.SIGTERM)
        for pipe in (process.stdin, process.stdout, process.stderr):
            if pipe:
                await pipe.aclose()
        with trio.move_on_after(grace):
            await process.wait()
        _signal(group, signal.SIGKILL)
        process.kill()  # in case it left the group
        await process.wait()


def _signal(group: int, number: int) -> None:
    # macOS answers "not permitted" for a group that has only zombies left.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def bare_environment(home: Path, path: str) -> dict[str, str]:
    """Nothing of the owner's but PATH, so that no key and no provider can be reached."""
    (temporary := home / "tmp").mkdir(parents=True, exist_ok=True)
    return {
        "PATH": path,
        "HOME": str(home),
        "TMPDIR": str(temporary),
        "LANG": "C.UTF-8",
        "NO_PROXY": LOOPBACK,
        "no_proxy": LOOPBACK,
    }


class Lines:
    """Splits bytes into lines, on `\\n` alone, in time that grows with the input and no faster."""

    def __init__(self, limit: int = MAX_FRAME_BYTES) -> None:
        self._limit = limit
        self._partial = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        *ends, rest = data.split(b"\n")
        lines = []
        for end in ends:
            self._extend(end)
            lines.append(bytes(self._partial).removeprefix(codecs.BOM_UTF8).strip())
            self._partial.clear()
        self._extend(rest)
        return [line for line in lines if line]

    def _extend(self, data: bytes) -> None:
        self._partial += data
        if len(self._partial) > self._limit:
            raise BrainError(f"It sent a frame over the limit of {self._limit // 2**20} MiB.")


def is_routine(line: str) -> bool:
    """Whether a line is a log entry below a warning, which says nothing of why a CLI died."""
    level = _LEVEL.search(line[:100])
    return level is not None and level[1].lower() in ("trace", "debug", "info")


def excerpt(line: str) -> str:
    """The start of a line that a CLI logged, without colours or secrets."""
    return str(redact(_ESCAPES.sub("", line[:2000]))[:300])
