"""Routes for the thread: messages in, the thread and its events out."""

from collections.abc import AsyncIterator, Iterator

import trio
from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from cognix._driver.mail import Warm
from cognix._errors import Refusal
from cognix._store import export
from cognix._store.database import Event
from cognix._store.feed import Follower
from cognix._thread.mail import EndSignIn, StopTurn, Submit, Unqueue
from cognix._thread.view import thread_view
from cognix.plugin import Json

from .exchange import answer, body, cancel_on_disconnect, limit, parts_of, removed, text_parameter

PING_SECONDS = 15.0


@frozen
class NewMessage:
    text: str
    enqueue: bool | None = None
    context: Json = None
    id: str | None = None


@frozen
class TurnToStop:
    turn: str


async def post_message(request: Request) -> Response:
    new = await body(request, NewMessage)
    submit = Submit(new.text, bool(new.enqueue), new.context, new.id)
    return answer(await submit.ask(parts_of(request).thread), 202)


async def get_thread(request: Request) -> Response:
    before = request.query_params.get("before")
    return answer(thread_view(parts_of(request).store, limit(request, 50, 1000), before))


async def stop(request: Request) -> Response:
    stopping = StopTurn((await body(request, TurnToStop)).turn)
    return answer({"stopped": await stopping.ask(parts_of(request).thread, urgent=True)})


async def unqueue(request: Request) -> Response:
    was_there = await Unqueue(request.path_params["id"]).ask(parts_of(request).thread)
    return removed(was_there, "queued message")


async def retry_credential(request: Request) -> Response:
    return answer({"resumed": await EndSignIn(cancelled=False).ask(parts_of(request).thread)})


async def cancel_credential(request: Request) -> Response:
    return answer({"resumed": await EndSignIn(cancelled=True).ask(parts_of(request).thread)})


async def warm(request: Request) -> Response:
    await parts_of(request).driver.send(Warm())
    return answer({}, 202)


async def search(request: Request) -> Response:
    query = text_parameter(request, "q")
    return answer({"results": parts_of(request).search_thread(query, limit(request, 10, 100))})


async def get_export(request: Request) -> Response:
    store = parts_of(request).store
    match request.query_params.get("format", "markdown"):
        case "markdown":
            return StreamingResponse(_paced(export.as_markdown(store)), media_type="text/markdown")
        case "json":
            return StreamingResponse(_paced(export.as_json(store)), media_type="application/json")
        case _:
            raise Refusal("invalid", "`format` must be `markdown` or `json`.")


async def _paced(pieces: Iterator[str]) -> AsyncIterator[str]:
    """Starlette would run a plain iterator in a thread, where the store cannot be read."""
    for piece in pieces:
        yield piece


async def get_events(request: Request) -> Response:
    store = parts_of(request).store
    given = request.headers.get("last-event-id") or request.query_params.get("after")
    if not given:
        cursor = store.cursor
    else:
        cursor = int(given) if given.isascii() and given.isdigit() and len(given) < 19 else -1
    return _EventStream(Follower(store, cursor))


class _EventStream(Response):
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self.raw_headers = [(b"content-type", b"text/event-stream")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._stream, send)
            await cancel_on_disconnect(receive, nursery.cancel_scope)

    async def _stream(self, send: Send) -> None:
        text = "retry: 1000\n\n"
        while True:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})
            text = ": ping\n\n"
            with trio.move_on_after(PING_SECONDS):
                text = "".join(map(_frame, await self._follower.receive()))


def _frame(event: Event) -> str:
    head = "" if event.id is None else f"id: {event.id}\n"
    # Some readers split lines on these three as well, so they travel as JSON escapes.
    data = event.data
    for char in "\x85\u2028\u2029":
        data = data.replace(char, f"\\u{ord(char):04x}")
    return f"{head}event: {event.type}\ndata: {data}\n\n"


ROUTES = [
    Route("/messages", post_message, methods=["POST"]),
    Route("/thread", get_thread),
    Route("/events", get_events),
    Route("/stop", stop, methods=["POST"]),
    Route("/queue/{id:path}", unqueue, methods=["DELETE"]),
    Route("/credential/retry", retry_credential, methods=["POST"]),
    Route("/credential/cancel", cancel_credential, methods=["POST"]),
    Route("/warm", warm, methods=["POST"]),
    Route("/search", search),
    Route("/export", get_export),
]
