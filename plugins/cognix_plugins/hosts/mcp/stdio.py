"""A server's own process as a transport for the SDK's client."""

import contextlib
import json
import os
import shutil
from collections import deque
from collections.abc import AsyncIterator
from pathlib import Path

import anyio
import trio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from cognix.plugin import HostConfig, Launcher, ToolError, off_the_loop, redact

from ..openapi.tables import key
from .options import Options

MAX_MESSAGE = 16 * 2**20

_BASICS = ("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "USER", "LOGNAME")
_KEPT_BYTES, _QUOTED_LINES, _QUOTED_CHARACTERS = 8192, 5, 600
_LAST_WORDS_SECONDS = 1.0

Streams = tuple[
    MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]
]


class NoSandbox(ToolError):
    """The server was not started, since nothing would keep it out of Cognix's home."""


class Stdio:
    """One run of a server's command."""

    def __init__(self, config: HostConfig) -> None:
        self._config = config
        self._said: deque[int] = deque(maxlen=_KEPT_BYTES)
        self.ending = ""
        """How the process ended, with its last words, once it has."""

    @contextlib.asynccontextmanager
    async def streams(self) -> AsyncIterator[Streams]:
        incoming, reads = anyio.create_memory_object_stream[SessionMessage | Exception]()
        writes, outgoing = anyio.create_memory_object_stream[SessionMessage]()
        with incoming, reads, writes, outgoing:
            async with contextlib.AsyncExitStack() as stack:
                process = await self._start(stack)
                tasks = await stack.enter_async_context(trio.open_nursery())
                tasks.start_soon(self._listen, process, incoming)
                tasks.start_soon(_write, process, outgoing)
                try:
                    yield reads, writes
                finally:
                    tasks.cancel_scope.cancel()

    async def _start(self, stack: contextlib.AsyncExitStack) -> trio.Process:
        config = self._config
        options: Options = config.options
        launch: Launcher = config.launcher
        env = {name: os.environ[name] for name in _BASICS if name in os.environ} | options.env
        cwd = options.cwd or (Path.home() if Path.home().is_dir() else Path("/"))
        program = options.command[0]
        if not cwd.is_dir():
            raise ToolError(f"{key(config, 'cwd')} is no folder: {cwd}.")
        if not shutil.which(cwd / program if "/" in program else program, path=env.get("PATH")):
            raise ToolError(
                f"There is no program `{program}`. Install it, or give its whole path in "
                f"{key(config, 'command')}."
            )
        try:
            started = launch(options.command, env=env, cwd=cwd, sandboxed=options.sandbox)
            return await stack.enter_async_context(started)
        except ToolError as error:
            if not options.sandbox:
                raise
            raise NoSandbox(
                f"{error} To trust it with them, set `sandbox = false` under [{config.table}]."
            ) from None

    async def _listen(
        self, process: trio.Process, incoming: MemoryObjectSendStream[SessionMessage | Exception]
    ) -> None:
        """The stream closes only when `ending` is known, so a failed call can quote it."""
        with incoming:
            async with trio.open_nursery() as tasks:
                tasks.start_soon(self._drain, process)
                is_whole = await self._read(process, incoming)
                tasks.cancel_scope.relative_deadline = _LAST_WORDS_SECONDS * is_whole
                await process.wait()
            if not is_whole:
                self.ending = f"It sent a message of over {MAX_MESSAGE >> 20} MiB."
            elif process.returncode is None:
                self.ending = f"It closed its output.{self.last_words}"
            else:
                self.ending = f"It exited with status {process.returncode}.{self.last_words}"

    async def _read(
        self, process: trio.Process, incoming: MemoryObjectSendStream[SessionMessage | Exception]
    ) -> bool:
        """Pass on each message until the output ends. False if one was too long."""
        assert process.stdout
        line = bytearray()
        async for data in process.stdout:
            *ends, rest = data.split(b"\n")
            for end in ends:
                line += end
                if message := await off_the_loop(len(line), _message, bytes(line)):
                    with contextlib.suppress(anyio.BrokenResourceError):
                        await incoming.send(message)
                else:  # a banner or a log entry
                    self._said += line[-_KEPT_BYTES:] + b"\n"
                line.clear()
            line += rest
            if len(line) > MAX_MESSAGE:
                return False
        return True

    async def _drain(self, process: trio.Process) -> None:
        assert process.stderr
        async for data in process.stderr:
            self._said += data[-_KEPT_BYTES:]

    @property
    def last_words(self) -> str:
        said = bytes(self._said).decode(errors="replace")
        if len(self._said) == _KEPT_BYTES:  # half a secret would not be recognised
            said = said.partition("\n")[2]
        lines = [line for line in map(str.strip, redact(said).splitlines()) if line]
        quoted = " | ".join(lines[-_QUOTED_LINES:])[-_QUOTED_CHARACTERS:]
        return f" Its last words: {quoted}" if quoted else ""


def _message(line: bytes) -> SessionMessage | None:
    try:
        value = json.loads(line.decode("utf-8-sig", "replace"))
        return SessionMessage(jsonrpc_message_adapter.validate_python(value, by_name=False))
    except (ValueError, RecursionError):
        return None


async def _write(
    process: trio.Process, outgoing: MemoryObjectReceiveStream[SessionMessage]
) -> None:
    assert process.stdin
    async for it in outgoing:
        text = it.message.model_dump_json(by_alias=True, exclude_unset=True)
        with contextlib.suppress(trio.BrokenResourceError):  # the reader says how it ended
            await process.stdin.send_all(f"{text}\n".encode())
