"""Serves an ASGI app on loopback, as a task in a nursery."""

import logging
import socket

import hypercorn
import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.types import ASGIApp, Receive

from cognix._model.errors import describe

log = logging.getLogger(__name__)


def listen(port: int = 0) -> socket.socket:
    return socket.create_server(("127.0.0.1", port))


def url_of(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


async def start_serving(nursery: trio.Nursery, app: ASGIApp, listener: socket.socket) -> None:
    http = hypercorn.Config()
    http.errorlog = logging.getLogger("hypercorn")
    http.include_server_header = False
    http.keep_alive_timeout = 600  # a CLI that reuses a closed connection loses its tool call
    http.h11_max_incomplete_size = 2**20  # so that a long search is ours to bound
    wrapped = ASGIWrapper(app)  # type: ignore[arg-type]

    async def converse(stream: trio.SocketStream) -> None:
        try:
            await _Connection(wrapped, http, WorkerContext(None), {}, stream)  # type: ignore[arg-type]
        except Exception as error:  # hypercorn raises on some malformed upgrades
            log.warning("Dropped a connection: %s", describe(error))

    ours = trio.SocketListener(trio.socket.from_stdlib_socket(listener.dup()))
    await nursery.start(trio.serve_listeners, converse, [ours])


class _Connection(TCPServer):
    """Hypercorn's own keeps its socket for the whole keep-alive time after the client has gone.
    It also shields each write, so a client that never reads would keep us from stopping."""

    async def _read_data(self) -> None:
        try:
            await super()._read_data()
        except trio.Cancelled:
            await trio.aclose_forcefully(self.stream)
            raise
        await self.context.terminated.set()


async def cancel_on_disconnect(receive: Receive, scope: trio.CancelScope) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    scope.cancel()
