"""The plugin that watches.py loads into the service.

Its host's feed is a pipe. Its bare route inserts one row and sends it, for comparison.
"""

import contextlib
import json
import os
import sqlite3
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal

import trio
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.routing import Route

from cognix.plugin import Attachment, Host, HostKind, Json, Publish, Report, hookimpl

BATCH_BYTES = 4096
STATES: dict[str, Literal["problem", "news"]] = {
    "waiting": "problem",
    "finished": "news",
    "failed": "problem",
}


async def lines_from(name: str) -> AsyncIterator[list[str]]:
    """Batches of lines, as they arrive on a socket in the home."""
    stream, rest = await trio.open_unix_socket(Path(os.environ["COGNIX_HOME"], name)), b""
    async for data in stream:
        for start in range(0, len(data), BATCH_BYTES):
            *lines, rest = (rest + data[start : start + BATCH_BYTES]).split(b"\n")
            yield [line.decode() for line in lines]


async def follow(cursor: Json, publish: Publish) -> None:
    await publish([], cursor)
    async for lines in lines_from("feed"):
        reports = []
        for number, name, state in map(str.split, lines):
            text, kind, tone = f"{name} is {state}", f"agent.{state}", STATES[state]
            reports.append(
                Report(
                    subject=name, name=name, state=state, text=text, kind=kind, tone=tone, id=number
                )
            )
        if reports:
            await publish(reports, reports[-1].id)


async def bare(request: Request) -> StreamingResponse:
    async def rows() -> AsyncIterator[str]:
        with contextlib.closing(sqlite3.connect(Path(os.environ["COGNIX_HOME"], "bare.db"))) as db:
            db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (x)")
            yield ": ready\n\n"
            async for lines in lines_from("bare"):
                for line in lines:
                    with db:
                        db.execute("INSERT INTO t VALUES (?)", (line,))
                    yield f"event: message.added\ndata: {json.dumps(line)}\n\n"

    return StreamingResponse(rows(), media_type="text/event-stream")


@hookimpl
def cognix_hosts() -> list[HostKind]:
    host = Host(
        title="a pipe", feed=follow, attach=lambda _: Attachment(routes=[Route("/bare", bare)])
    )
    return [HostKind(name="pipe", open=lambda config: host)]
