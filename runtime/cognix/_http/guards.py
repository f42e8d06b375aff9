"""The checks that a request must pass before it reaches a route."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cognix._model.errors import RequestError
from cognix._model.files import MAX_FILE_BYTES

from .exchange import MAX_BODY_BYTES, PREFIX, refuse

_MOST_DISCARDED = 16 * MAX_BODY_BYTES
_TOO_LARGE = "The request is over the limit of 8 MiB. A message may have 256 KiB."
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_DEFAULTS = {
    b"cache-control": b"no-store",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"no-referrer",
}


def bearer(scope: Scope) -> str:
    scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class OwnAddressOnly:
    """Keeps out web pages, whether they call from their own origin or rebind a name to us."""

    def __init__(self, app: ASGIApp, port: int | None, public_url: str | None) -> None:
        self._app = app
        self._hosts = {*_LOOPBACK, *(f"{name}:{port}" for name in _LOOPBACK)}
        self._origins = {None, *(f"http://{name}:{port}" for name in _LOOPBACK)}
        if public_url:
            self._hosts.add(public_url.removeprefix("https://"))
            self._origins.add(public_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*{**_DEFAULTS, **dict(message.get("headers", ()))}.items()]
            await send(message)

        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host, origin = headers.get("host", "").lower(), headers.get("origin")
            if host not in self._hosts or origin not in self._origins:
                app = refuse(
                    RequestError("forbidden", "The Host or Origin is not this service's own.")
                )
        await app(scope, receive, send_with_headers)


class WholeBody:
    """Reads each body to its end first, within the limit.

    After an answer that leaves some of it unread, the server drops the connection, and the
    client's next request on it would fail for no reason of its own.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        limit, words = MAX_BODY_BYTES, _TOO_LARGE
        if scope["path"] == f"{PREFIX}/files":
            limit, words = MAX_FILE_BYTES, "The file is over the limit of 20 MiB."
        body, size, more = bytearray(), 0, True
        while more and size <= _MOST_DISCARDED:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            chunk, more = message.get("body", b""), message.get("more_body", False)
            size += len(chunk)
            body += chunk if size <= limit else b""
        if size > limit:
            await refuse(RequestError("too_large", words))(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)
