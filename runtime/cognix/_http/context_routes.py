"""Routes for the health of the conversation."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._context.view import context_view
from cognix._store.context import Chore
from cognix._thread.mail import BeginChore

from .exchange import answer, parts_of


async def get_context(request: Request) -> Response:
    return answer(context_view(parts_of(request)))


async def begin(chore: Chore, request: Request) -> Response:
    parts = parts_of(request)
    await BeginChore(chore).ask(parts.thread)
    return answer(context_view(parts), 202)


ROUTES = [
    Route("/context", get_context),
    Route("/context/summarize", partial(begin, "summarize"), methods=["POST"]),
    Route("/context/hand-off", partial(begin, "hand_off"), methods=["POST"]),
]
