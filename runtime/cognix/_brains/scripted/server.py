"""The HTTP side of the scripted model."""

import contextlib
import json
import selectors
import socket
import socketserver
import sys
from collections.abc import Callable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler

import attrs

from . import anthropic, chat, responses
from .dialect import Dialect, ModelRequest, Response, offered_name, tokens
from .parts import Break, CallTool, Checked, Content, Disconnect, Refuse, UsageLimit

POLL_SECONDS = 0.02

_DIALECTS: dict[str, Dialect] = {
    "/v1/messages": anthropic,
    "/v1/chat/completions": chat,
    "/v1/responses": responses,
}


@attrs.frozen
class Callbacks:
    """What the server asks of the model. Each is called in a connection's own thread."""

    answer: Callable[[ModelRequest], Checked]
    stray: Callable[[str], None]
    failed: Callable[[Exception], None]


class Server(socketserver.ThreadingTCPServer):
    """A thread for each connection, all of which end when the server closes."""

    request_queue_size = 128

    def __init__(self, callbacks: Callbacks) -> None:
        self.callbacks = callbacks
        self._connections: set[socket.socket] = set()
        super().__init__(("127.0.0.1", 0), _Handler)

    def get_request(self) -> tuple[socket.socket, object]:
        connection, address = self.socket.accept()
        self._connections.add(connection)
        return connection, address

    def close_request(self, request: object) -> None:
        assert isinstance(request, socket.socket)
        self._connections.discard(request)
        request.close()

    def handle_error(self, request: object, client_address: object) -> None:
        error = sys.exception()
        if isinstance(error, Exception) and not isinstance(error, ConnectionError):
            self.callbacks.failed(error)

    def server_close(self) -> None:
        for connection in self._connections.copy():
            with contextlib.suppress(OSError):  # its own thread closed it first
                connection.shutdown(socket.SHUT_RDWR)
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args: object, **kwargs: object) -> None:
        """Stay quiet."""

    def _route(self) -> None:
        path = self.path.partition("?")[0]
        length = self.headers.get("content-length", "0")
        if "transfer-encoding" in self.headers or not length.isdecimal():
            self.server.callbacks.stray(self.path)
            refusal = Refuse(411, "A body needs a Content-Length", {"connection": "close"})
            self._send(anthropic.refuse(refusal))
            return
        raw = self.rfile.read(int(length))
        match self.command, path:
            case "POST", _ if path in _DIALECTS:
                self._answer(_DIALECTS[path], path, raw)
            case "POST", "/v1/messages/count_tokens":
                self._send(Response(200, {"input_tokens": tokens(len(raw))}))
            case "GET", "/v1/models":
                self._send(Response(200, chat.MODELS))
            case _:
                self.server.callbacks.stray(self.path)
                self._send(anthropic.refuse(Refuse(404, f"Nothing answers {self.command} {path}")))

    do_DELETE = do_GET = do_HEAD = do_OPTIONS = do_PATCH = do_POST = do_PUT = _route

    def _answer(self, dialect: Dialect, path: str, raw: bytes) -> None:
        try:
            body = json.loads(raw)
            read = dialect.read(body)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            self._send(dialect.refuse(Refuse(400, f"Not a valid request to {path}: {error!r}")))
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = ModelRequest(dialect.NAME, path, headers, body, len(raw), **attrs.asdict(read))
        match reply := self.server.callbacks.answer(request):
            case Refuse():
                self._send(dialect.refuse(reply))
            case UsageLimit():
                self._send(dialect.usage_limit(reply))
            case list():
                parts = [_as_offered(part, request) for part in reply]
                if body.get("stream"):
                    self._stream(dialect.stream(request, parts))
                    return
                for part in parts:
                    if isinstance(part, Break):
                        self._break(part)
                content = [part for part in parts if isinstance(part, Content)]
                self._send(Response(200, dialect.whole(request, content)))

    def _start(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, response: Response) -> None:
        body = json.dumps(response.body).encode()
        headers = {"content-type": "application/json", "content-length": str(len(body))}
        self._start(response.status, {**headers, **response.headers})
        if self.command != "HEAD":
            self.wfile.write(body)

    def _stream(self, events: Iterator[str | Break]) -> None:
        self._start(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in events:
            if isinstance(event, str):
                self._write_chunk(event.encode())
            else:
                self._break(event)
        self._write_chunk(b"")

    def _write_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _break(self, part: Break) -> None:
        """Return if the reply should go on, and raise to drop the connection."""
        if isinstance(part, Disconnect):
            raise ConnectionAbortedError
        # A client that awaits a reply sends nothing, so a readable socket is a closed one.
        with selectors.DefaultSelector() as closed:
            closed.register(self.connection, selectors.EVENT_READ)
            while not part.wait(POLL_SECONDS):
                if closed.select(0):
                    raise ConnectionAbortedError


def _as_offered(part: Content | Break, request: ModelRequest) -> Content | Break:
    if isinstance(part, CallTool):
        return attrs.evolve(part, name=offered_name(part.name, request.tools))
    return part
