"""Serves an ASGI app on loopback, as a task in a nursery."""

import logging
import os
import socket
from functools import partial

import hypercorn
import hypercorn.trio
import trio
from starlette.types import ASGIApp


def listen(port: int = 0) -> socket.socket:
    return socket.create_server(("127.0.0.1", port))


def url_of(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


async def start_serving(nursery: trio.Nursery, app: ASGIApp, listener: socket.socket) -> None:
    http = hypercorn.Config()
    http.bind = [f"fd://{os.dup(listener.fileno())}"]
    http.errorlog = logging.getLogger("hypercorn")
    http.include_server_header = False
    http.keep_alive_timeout = 600  # a CLI that reuses a closed connection loses its tool call
    http.h11_max_incomplete_size = 2**20  # so that a long search is ours to bound
    await nursery.start(partial(hypercorn.trio.serve, app, http))  # type: ignore[arg-type]
