"""Routes for the thread: messages in, the thread out."""

from collections.abc import AsyncIterator, Iterator

from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from cognix._context.drift import is_drifting
from cognix._driver.mail import Halt, Warm
from cognix._errors import Refusal
from cognix._store import export, messages, queue
from cognix._store.database import Store
from cognix._thread.mail import EndSignIn, StopTurn, Submit, Unqueue
from cognix._thread.view import open_turn, thread_view
from cognix.plugin import Json

from .access import surface_of
from .exchange import answer, body, limit, parts_of, removed, text_parameter

_EXPLAINED_CHARACTERS = 3500


@frozen
class NewMessage:
    text: str
    enqueue: bool | None = None
    context: Json = None
    id: str | None = None
    edits: str | None = None
    as_typed: bool | None = None


@frozen
class TurnToStop:
    turn: str


async def post_message(request: Request) -> Response:
    new = await body(request, NewMessage)
    surface = surface_of(request).name
    submit = Submit(
        new.text, bool(new.enqueue), new.context, new.id, new.edits, surface, bool(new.as_typed)
    )
    return answer(await submit.ask(parts_of(request).thread), 202)


async def get_message(request: Request) -> Response:
    return answer(_message(request))


async def explain(request: Request) -> Response:
    parts, message = parts_of(request), _message(request)
    if message.role != "notice":
        raise Refusal("invalid", "Only a notice can be explained.")
    if not parts.brain_name():
        raise Refusal("no_brain", f"Explain needs a brain. {parts.brains.advice()}")
    context = {"notice": message.text[:_EXPLAINED_CHARACTERS], "at": str(message.created_at)}
    question = "Explain this notice: what happened, and what should I do?"
    twin = _unanswered(parts.store, context)  # a second tap must not cost a second turn
    submit = Submit(question, True, context, twin, surface=surface_of(request).name)
    return answer(await submit.ask(parts.thread), 202)


def _unanswered(store: Store, context: Json) -> str | None:
    """The id of a message with this context that is queued or being answered."""
    current = open_turn(store)
    asked = messages.get(store, current.question) if current else None
    return next(
        (it.id for it in (asked, *queue.entries(store)) if it and it.context == context), None
    )


def _message(request: Request) -> messages.Message:
    if not (message := messages.get(parts_of(request).store, request.path_params["id"])):
        raise Refusal("not_found", "There is no message with that id.")
    return message


async def get_thread(request: Request) -> Response:
    parts, before = parts_of(request), request.query_params.get("before")
    drifting = is_drifting(parts.store, parts.config, parts.settings.current)
    return answer(
        thread_view(parts.store, limit(request, 50, 1000), before) | {"drifting": drifting}
    )


async def stop(request: Request) -> Response:
    parts, stopping = parts_of(request), StopTurn((await body(request, TurnToStop)).turn)
    if not parts.store.is_locked:
        return answer({"stopped": await stopping.ask(parts.thread, urgent=True)})
    # The thread can record the stop only when the lock is gone, but the brain is halted now.
    parts.thread.overtake(stopping)
    current = open_turn(parts.store)
    if is_open := bool(current and current.turn.id == stopping.turn):
        parts.driver.overtake(Halt(stopping.turn))
    is_queued = any(entry.turn == stopping.turn for entry in queue.entries(parts.store))
    return answer({"stopped": is_open or is_queued})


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


ROUTES = [
    Route("/messages", post_message, methods=["POST"]),
    Route("/messages/{id}/explain", explain, methods=["POST"]),
    Route("/messages/{id:path}", get_message),
    Route("/thread", get_thread),
    Route("/stop", stop, methods=["POST"]),
    Route("/queue/{id:path}", unqueue, methods=["DELETE"]),
    Route("/credential/retry", retry_credential, methods=["POST"]),
    Route("/credential/cancel", cancel_credential, methods=["POST"]),
    Route("/warm", warm, methods=["POST"]),
    Route("/search", search),
    Route("/export", get_export),
]
