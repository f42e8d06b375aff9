"""Routes for how the service and its hosts and brains stand."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._brains.choice import BrainChoice
from cognix._hosts.hosts import Hosts
from cognix._store.settings import SettingsTable
from cognix.plugin import JsonObject, redact

from .exchange import answer


def routes(
    health: Callable[[], JsonObject],
    status: Callable[[], JsonObject],
    hosts: Hosts,
    settings: SettingsTable,
    brains: BrainChoice,
) -> list[Route]:
    async def get_health(request: Request) -> Response:
        return answer(health())

    async def get_status(request: Request) -> Response:
        return answer(status())

    async def list_hosts(request: Request) -> Response:
        return answer({"hosts": redact(await hosts.health(settings.current))})

    async def list_brains(request: Request) -> Response:
        rows = await brains.catalog.describe(settings.current.brain)
        for row in rows:  # a session's own list is fresher than what the CLI says when asked
            row["models"] = brains.saved(row["name"]).models or row["models"]
        return answer({"brains": rows})

    return [
        Route("/health", get_health),
        Route("/status", get_status),
        Route("/hosts", list_hosts),
        Route("/brains", list_brains),
    ]
