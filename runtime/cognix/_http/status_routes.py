"""Routes for how the service and its brains stand."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._brains.choice import BrainChoice
from cognix._store.settings import SettingsTable
from cognix.plugin import JsonObject

from .exchange import answer


def routes(
    health: Callable[[], JsonObject],
    status: Callable[[], JsonObject],
    settings: SettingsTable,
    brains: BrainChoice,
) -> list[Route]:
    async def get_health(request: Request) -> Response:
        return answer(health())

    async def get_status(request: Request) -> Response:
        return answer(status())

    async def list_brains(request: Request) -> Response:
        rows = await brains.catalog.describe(settings.current.brain)
        for row in rows:  # a session's own list is fresher than what the CLI says when asked
            row["models"] = brains.saved(row["name"]).models or row["models"]
        return answer({"brains": rows})

    return [
        Route("/health", get_health),
        Route("/status", get_status),
        Route("/brains", list_brains),
    ]
