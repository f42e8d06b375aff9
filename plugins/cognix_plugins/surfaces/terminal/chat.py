"""`cognix chat`: at a keyboard, or line by line from a pipe."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import IO, cast

from prompt_toolkit.patch_stdout import StdoutProxy
from prompt_toolkit.utils import is_dumb_terminal

from cognix.client import Client
from cognix.plugin import decode_text

from .prompt import Prompt
from .screen import Screen
from .session import Session
from .terminal import Terminal

_READ_BYTES = 2**24


async def run_chat(client: Client) -> int:
    """Returns the exit status."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or is_dumb_terminal():
        return await _converse(client, sys.stdout, _from_pipe)
    with StdoutProxy(sleep_between_writes=0.02, raw=True) as above_the_prompt:
        return await _converse(client, cast(IO[str], above_the_prompt), _from_keyboard)


async def _converse(
    client: Client, file: IO[str], read: Callable[[Session], Awaitable[int]]
) -> int:
    session = Session(Terminal(client, Screen(file, margin=True), in_chat=True))
    await session.open()
    try:
        async with asyncio.TaskGroup() as tasks:
            following = tasks.create_task(session.follow())
            status = await read(session)
            following.cancel()
    except ExceptionGroup as group:
        raise group.exceptions[0] from None  # the other task was merely cancelled
    return status


async def _from_keyboard(session: Session) -> int:
    await Prompt(session).run()
    if session.transcript.connected and session.transcript.mirror.status.state == "working":
        session.term.screen.hint("Cognix keeps working. Run `cognix` to see the answer.")
    return 0


async def _from_pipe(session: Session) -> int:
    status = 0
    async for line in _stdin_lines():
        if line.strip() and not await session.submit(line, enqueue=True):
            status = 1
        if session.over:
            break
        await session.settle()
    return status


async def _stdin_lines() -> AsyncIterator[str]:
    """All that has arrived is decoded together, so no line of a binary file is ever sent."""
    count = 0
    async for block in _stdin_blocks():
        origin = f"What follows line {count} of standard input" if count else "Standard input"
        for line in decode_text(block, origin).removesuffix("\n").split("\n"):
            count += 1
            yield line


async def _stdin_blocks() -> AsyncIterator[bytes]:
    """Read by a thread that the program does not wait for, since a pipe may never close."""
    loop = asyncio.get_running_loop()
    chunks: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError):
                while chunk := os.read(sys.stdin.fileno(), _READ_BYTES):
                    loop.call_soon_threadsafe(chunks.put_nowait, chunk)
            loop.call_soon_threadsafe(chunks.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    block = bytearray()
    while chunk := await chunks.get():
        block += chunk
        if block.endswith(b"\n"):
            yield bytes(block)
            block.clear()
    yield bytes(block)
