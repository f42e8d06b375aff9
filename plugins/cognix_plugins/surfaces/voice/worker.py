"""Runs jobs in a child process, so that speech stalls no actor and its memory really returns."""

import json
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE

import trio
from attrs import define, field

from cognix.plugin import Json, JsonObject, ToolError

_BACKLOG = 16
_JOB_SECONDS = 600


@define
class _Job:
    request: bytes
    reply: JsonObject = field(factory=lambda: {"error": "The speech process was stopped."})
    done: trio.Event = field(factory=trio.Event)
    wanted: bool = True


class Worker:
    """One job at a time. The process starts with the first, and ends after `idle_seconds`."""

    def __init__(self, command: Sequence[str], idle_seconds: float) -> None:
        self._command = command
        self._idle_seconds = idle_seconds
        self._post, self._jobs = trio.open_memory_channel[_Job](_BACKLOG)

    async def ask(self, name: str, **arguments: Json) -> JsonObject:
        """Raises `ToolError`."""
        try:
            job = self._submit(name, arguments)
        except trio.WouldBlock:
            raise ToolError("Too much speech is waiting. Try again in a moment.") from None
        try:
            await job.done.wait()
        finally:
            job.wanted = False
        if "error" in job.reply:
            raise ToolError(job.reply["error"])
        return job.reply

    def hint(self, name: str, **arguments: Json) -> None:
        """A job that nobody waits for, if there is room."""
        with suppress(trio.WouldBlock):
            self._submit(name, arguments)

    async def run(self) -> None:
        async for job in self._jobs:
            await self._serve(job)

    def _submit(self, name: str, arguments: JsonObject) -> _Job:
        job = _Job(json.dumps([name, arguments]).encode() + b"\n")
        self._post.send_nowait(job)
        return job

    async def _serve(self, job: _Job) -> None:
        """The life of one process."""
        try:
            process = await trio.lowlevel.open_process(
                self._command, stdin=PIPE, stdout=PIPE, start_new_session=True
            )
            assert process.stdio
            try:
                while True:
                    if job.wanted:
                        job.reply = await _exchange(process.stdio, job.request)
                    job.done.set()
                    with trio.move_on_after(self._idle_seconds) as idle:
                        job = await self._jobs.receive()
                    if idle.cancelled_caught:
                        return
            finally:
                process.kill()
                with trio.CancelScope(shield=True):
                    await process.stdio.aclose()
                    await process.wait()
        except trio.TooSlowError:
            job.reply = {"error": f"The speech process took over {_JOB_SECONDS} seconds."}
        except (OSError, EOFError, trio.BrokenResourceError):
            job.reply = {"error": "The speech process failed. The service's log may say why."}
        finally:
            job.done.set()


async def _exchange(pipes: trio.abc.Stream, request: bytes) -> JsonObject:
    line = bytearray()
    with trio.fail_after(_JOB_SECONDS):
        await pipes.send_all(request)
        while not line.endswith(b"\n"):
            if not (data := await pipes.receive_some()):
                raise EOFError
            line += data
    reply: JsonObject = json.loads(line)
    return reply
