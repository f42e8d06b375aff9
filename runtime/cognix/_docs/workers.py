"""Run one of the docs' worker processes."""

import contextlib
import os
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import trio

from cognix._process import excerpt, open_process
from cognix.plugin import BrainError

Talk = Callable[[trio.Process], Awaitable[None]]

_ONE_CORE = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
_KEPT_BYTES = 4000


class WorkerFailed(Exception):
    """Its text is the last thing that the worker said."""


async def run_worker(module: str, arguments: Sequence[str], talk: Talk) -> None:
    """Run a module of this package to its end, while `talk` uses its input and output."""
    argv = [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments]
    env = {**os.environ, **_ONE_CORE, "HF_HUB_DISABLE_TELEMETRY": "1"}
    errors = b""

    async def converse(process: trio.Process) -> None:
        with contextlib.suppress(trio.BrokenResourceError):  # Its status says why.
            await talk(process)

    try:
        async with open_process(argv, env=env, cwd=Path("/")) as process:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(converse, process)
                assert process.stderr
                async for data in process.stderr:
                    errors = (errors + data)[-_KEPT_BYTES:]
            status = await process.wait()
    except (BrainError, OSError) as error:
        raise WorkerFailed(str(error)) from error
    if status:
        last = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise WorkerFailed(excerpt(last) or f"it ended with status {status}")
