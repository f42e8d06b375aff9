"""Routes for the docs, and for the questions that they could not answer."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._model.errors import RequestError
from cognix._store import gaps
from cognix._store.database import Store
from cognix.plugin import Docs

from .exchange import answer, limit, removed, text_parameter


def routes(store: Store, docs: Docs) -> list[Route]:
    async def search_docs(request: Request) -> Response:
        query = text_parameter(request, "q")
        found = await docs.find([query], limit(request, 5, 50))
        return answer({"results": found.passages, **({"note": found.note} if found.note else {})})

    async def read_docs(request: Request) -> Response:
        if not (passages := await docs.read(text_parameter(request, "path"))):
            raise RequestError("not_found", "The docs have no such page.")
        return answer({"passages": passages})

    async def list_gaps(request: Request) -> Response:
        return answer({"gaps": gaps.listing(store)})

    async def delete_gap(request: Request) -> Response:
        with store.transaction() as tx:
            was_there = gaps.remove(tx, request.path_params["id"])
        return removed(was_there, "gap")

    return [
        Route("/docs", search_docs),
        Route("/docs/page", read_docs),
        Route("/gaps", list_gaps),
        Route("/gaps/{id}", delete_gap, methods=["DELETE"]),
    ]
