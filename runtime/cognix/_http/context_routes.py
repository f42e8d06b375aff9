"""Routes for the health of the conversation."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._actors import Mailbox
from cognix._mail.thread import BeginSummary, ThreadMail
from cognix._store.context import SummaryKind
from cognix._thread.summaries import Summaries

from .exchange import answer


def routes(summaries: Summaries, thread: Mailbox[ThreadMail]) -> list[Route]:
    async def get_context(request: Request) -> Response:
        return answer(summaries.view())

    async def begin(kind: SummaryKind, request: Request) -> Response:
        await BeginSummary(kind).ask(thread)
        return answer(summaries.view(), 202)

    return [
        Route("/context", get_context),
        Route("/context/summarize", partial(begin, "summarize"), methods=["POST"]),
        Route("/context/hand-off", partial(begin, "hand_off"), methods=["POST"]),
    ]
