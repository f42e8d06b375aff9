"""Routes for the events: as a stream, or a batch at a time."""

import json
from collections.abc import Callable
from functools import partial

import trio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from cognix._model.errors import RequestError
from cognix._serving.server import cancel_on_disconnect
from cognix._store.database import Event, Store
from cognix._store.feed import Follower

from .access import Callers
from .exchange import answer, whole_number

PING_SECONDS = 15.0
LONGEST_WAIT = 25
REST_SECONDS = 0.003
"""How long a stream rests after a write, for each other stream. What comes meanwhile goes out in
one piece, so a crowd of readers takes a bounded share of the loop, and a lone one never waits."""


def routes(store: Store, callers: Callers) -> list[Route]:
    open_streams: set[_EventStream] = set()

    async def get_events(request: Request) -> Response:
        is_allowed = partial(callers.is_still_allowed, request)
        return _EventStream(Follower(store, _cursor(request)), is_allowed, open_streams)

    async def get_changes(request: Request) -> Response:
        cursor, saved = _cursor(request), list[Event]()
        follower = Follower(store, cursor)
        with trio.move_on_after(whole_number(request, "wait", 0, LONGEST_WAIT)):
            while not saved:
                saved = [event for event in await follower.receive() if event.id is not None]
        if not callers.is_still_allowed(request):
            raise RequestError("unauthorized", "The token was revoked.")
        events = [{"id": it.id, "name": it.type, "data": json.loads(it.data)} for it in saved]
        return answer({"events": events, "cursor": saved[-1].id if saved else cursor})

    def _cursor(request: Request) -> int:
        given = request.headers.get("last-event-id") or request.query_params.get("after")
        if not given:
            return store.cursor
        return int(given) if given.isascii() and given.isdigit() and len(given) < 19 else -1

    return [Route("/events", get_events), Route("/changes", get_changes)]


class _EventStream(Response):
    def __init__(
        self, follower: Follower, is_allowed: Callable[[], bool], open_streams: set["_EventStream"]
    ) -> None:
        self._is_allowed = is_allowed
        self._follower = follower
        self._open_streams = open_streams
        self.raw_headers = [(b"content-type", b"text/event-stream")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        async with trio.open_nursery() as nursery:
            nursery.start_soon(cancel_on_disconnect, receive, nursery.cancel_scope)
            self._open_streams.add(self)
            try:
                await self._stream(send)
            finally:
                self._open_streams.remove(self)
            nursery.cancel_scope.cancel()

    async def _stream(self, send: Send) -> None:
        text = "retry: 1000\n\n"
        while self._is_allowed():
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})
            if (others := len(self._open_streams) - 1) and not self._follower.is_behind:
                await trio.sleep(REST_SECONDS * others)
            text = ": ping\n\n"
            with trio.move_on_after(PING_SECONDS):
                text = "".join(map(_frame, await self._follower.receive()))
        await send({"type": "http.response.body"})


def _frame(event: Event) -> str:
    head = "" if event.id is None else f"id: {event.id}\n"
    # Some readers split lines on these three as well, so they travel as JSON escapes.
    data = event.data
    for char in "\x85\u2028\u2029":
        data = data.replace(char, f"\\u{ord(char):04x}")
    return f"{head}event: {event.type}\ndata: {data}\n\n"
