"""The practice app's API, with its page and the two routes that only that page uses."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cognix._home.host_config import MAIN
from cognix._practice.app import PracticeApp
from cognix.client import ApiError, Client

from . import board

_PAGE = Path(__file__).with_name("page")
_FILES = {
    "/": ("index.html", "text/html"),
    "/board.css": ("board.css", "text/css"),
    "/board.js": ("board.js", "text/javascript"),
    "/guide.js": ("guide.js", "text/javascript"),
}


def site(cognix: Client, cognix_url: str) -> Starlette:
    app, arrivals = PracticeApp(board.data()), board.arrivals()
    policy = (
        f"default-src 'self'; script-src 'self' {cognix_url}; frame-src {cognix_url}; "
        "img-src data:; frame-ancestors 'none'"
    )

    async def serve(name: str, kind: str, request: Request) -> Response:
        headers = {"Content-Security-Policy": policy}
        return Response((_PAGE / name).read_bytes(), media_type=kind, headers=headers)

    async def describe(request: Request) -> Response:
        brain = (await cognix.request("GET", "/status"))["brain"]
        return JSONResponse({"cognix": cognix_url, "brain": brain and brain["title"]})

    async def arrive(request: Request) -> Response:
        """Watches look at once, as they would at a real app's webhook."""
        app.add("tasks", next(arrivals))
        checked = 0
        for watch in (await cognix.request("GET", "/watches"))["watches"]:
            with suppress(ApiError):  # it is paused, or is a reminder
                await cognix.request("POST", f"/watches/{watch['id']}/check")
                checked += 1
        return JSONResponse({"is_watched": bool(checked)})

    return Starlette(
        routes=[
            *app.asgi(MAIN).routes,
            *(Route(path, partial(serve, *file)) for path, file in _FILES.items()),
            Route("/demo", describe),
            Route("/demo/arrivals", arrive, methods=["POST"]),
        ]
    )
