"""Routes for the thread: messages in, the thread out."""

import trio
from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from cognix._actors import Mailbox
from cognix._brains.choice import BrainChoice
from cognix._mail.driver import DriverMail, Halt, Warm
from cognix._mail.thread import EndSignIn, LiftHold, StopTurn, Submit, ThreadMail, Unqueue
from cognix._model.errors import RequestError
from cognix._model.messages import Message
from cognix._store import export, messages, queue
from cognix._store.database import Store
from cognix._thread.drift import is_drifting
from cognix._timeline.view import open_turn, thread_view
from cognix.plugin import Json

from .access import Callers
from .exchange import answer, body, limit, paced, removed, text_parameter

_EXPLAINED_CHARACTERS = 3500


@frozen
class NewMessage:
    text: str
    enqueue: bool | None = None
    context: Json = None
    id: str | None = None
    edits: str | None = None
    as_typed: bool | None = None
    files: tuple[str, ...] | None = None


@frozen
class TurnToStop:
    turn: str


def routes(
    store: Store,
    brains: BrainChoice,
    callers: Callers,
    thread: Mailbox[ThreadMail],
    driver: Mailbox[DriverMail],
) -> list[Route]:
    async def post_message(request: Request) -> Response:
        new = await body(request, NewMessage)
        surface = callers.surface_of(request).name
        submit = Submit(
            new.text,
            bool(new.enqueue),
            new.context,
            new.id,
            new.edits,
            surface,
            bool(new.as_typed),
            new.files or (),
        )
        return answer(await submit.ask(thread), 202)

    async def get_message(request: Request) -> Response:
        return answer(_message(request))

    async def explain(request: Request) -> Response:
        message = _message(request)
        if message.role != "notice":
            raise RequestError("invalid", "Only a notice can be explained.")
        if not brains.name:
            raise RequestError("no_brain", f"Explain needs a brain. {brains.catalog.advice()}")
        context = {"notice": message.text[:_EXPLAINED_CHARACTERS], "at": str(message.created_at)}
        question = "Explain this notice: what happened, and what should I do?"
        twin = _unanswered(store, context)  # a second tap must not cost a second turn
        submit = Submit(question, True, context, twin, surface=callers.surface_of(request).name)
        return answer(await submit.ask(thread), 202)

    def _message(request: Request) -> Message:
        if not (message := messages.get(store, request.path_params["id"])):
            raise RequestError("not_found", "There is no message with that id.")
        return message

    async def get_thread(request: Request) -> Response:
        before = request.query_params.get("before")
        drifting = is_drifting(store, brains)
        return answer(thread_view(store, limit(request, 50, 1000), before) | {"drifting": drifting})

    async def stop(request: Request) -> Response:
        stopping = StopTurn((await body(request, TurnToStop)).turn)
        if not store.is_locked:
            return answer({"stopped": await stopping.ask(thread, urgent=True)})
        # The thread can record the stop only when the lock is gone, but the brain is halted now.
        thread.overtake(stopping)
        current = open_turn(store)
        if is_open := bool(current and current.turn.id == stopping.turn):
            driver.overtake(Halt(stopping.turn))
        is_queued = any(entry.turn == stopping.turn for entry in queue.entries(store))
        return answer({"stopped": is_open or is_queued})

    async def unqueue(request: Request) -> Response:
        was_there = await Unqueue(request.path_params["id"]).ask(thread)
        return removed(was_there, "queued message")

    async def retry_limit(request: Request) -> Response:
        return answer({"resumed": await LiftHold().ask(thread)})

    async def retry_credential(request: Request) -> Response:
        return answer({"resumed": await EndSignIn(cancelled=False).ask(thread)})

    async def cancel_credential(request: Request) -> Response:
        return answer({"resumed": await EndSignIn(cancelled=True).ask(thread)})

    async def warm(request: Request) -> Response:
        await driver.send(Warm())
        return answer({}, 202)

    async def search(request: Request) -> Response:
        query, most = text_parameter(request, "q"), limit(request, 10, 100)
        found = await trio.to_thread.run_sync(messages.search, store, query, most)
        return answer({"results": found})

    async def get_export(request: Request) -> Response:
        match request.query_params.get("format", "markdown"):
            case "markdown":
                return StreamingResponse(
                    paced(export.as_markdown(store)), media_type="text/markdown"
                )
            case "json":
                return StreamingResponse(
                    paced(export.as_json(store)), media_type="application/json"
                )
            case _:
                raise RequestError("invalid", "`format` must be `markdown` or `json`.")

    return [
        Route("/messages", post_message, methods=["POST"]),
        Route("/messages/{id}/explain", explain, methods=["POST"]),
        Route("/messages/{id:path}", get_message),
        Route("/thread", get_thread),
        Route("/stop", stop, methods=["POST"]),
        Route("/queue/{id:path}", unqueue, methods=["DELETE"]),
        Route("/limit/retry", retry_limit, methods=["POST"]),
        Route("/credential/retry", retry_credential, methods=["POST"]),
        Route("/credential/cancel", cancel_credential, methods=["POST"]),
        Route("/warm", warm, methods=["POST"]),
        Route("/search", search),
        Route("/export", get_export),
    ]


def _unanswered(store: Store, context: Json) -> str | None:
    """The id of a message with this context that is queued or being answered."""
    current = open_turn(store)
    asked = messages.get(store, current.question) if current else None
    return next(
        (it.id for it in (asked, *queue.entries(store)) if it and it.context == context), None
    )
