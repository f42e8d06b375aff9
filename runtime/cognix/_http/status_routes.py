"""Routes for how the service and its brains stand."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from .exchange import answer, parts_of


async def get_health(request: Request) -> Response:
    return answer(parts_of(request).health())


async def get_status(request: Request) -> Response:
    return answer(parts_of(request).status())


async def list_brains(request: Request) -> Response:
    parts = parts_of(request)
    rows = await parts.brains.describe(parts.settings.current.brain)
    for row in rows:  # a session's own list is fresher than what the CLI says when asked
        row["models"] = parts.saved(row["name"]).models or row["models"]
    return answer({"brains": rows})


ROUTES = [
    Route("/health", get_health),
    Route("/status", get_status),
    Route("/brains", list_brains),
]
