"""Puts the routes together, behind the checks that every request must pass."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

import trio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Match, Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from cognix._errors import Refusal
from cognix._gate import answers
from cognix._gate.mail import Invoke
from cognix._parts import Parts
from cognix.plugin import JsonObject, ToolError

from . import (
    agent_routes,
    context_routes,
    docs_routes,
    event_routes,
    gate_routes,
    mcp,
    pages,
    shelf_routes,
    status_routes,
    thread_routes,
    token_routes,
    watch_routes,
)
from .access import Access
from .exchange import PREFIX, refuse
from .guards import OwnAddressOnly, WholeBody, bearer

log = logging.getLogger(__name__)

LOCK_SECONDS = 15.0
"""How long a change waits for another program to unlock the database."""

API_ROUTES = [
    *thread_routes.ROUTES,
    *event_routes.ROUTES,
    *gate_routes.ROUTES,
    *status_routes.ROUTES,
    *docs_routes.ROUTES,
    *shelf_routes.ROUTES,
    *token_routes.ROUTES,
    *watch_routes.ROUTES,
    *agent_routes.ROUTES,
    *context_routes.ROUTES,
]


def build_app(parts: Parts, owner_token: str) -> Starlette:
    attached = parts.attachments.items()
    theirs = [_mount(name, it.routes) for name, it in attached if it.routes]
    api = Router([*API_ROUTES, *theirs], redirect_slashes=False)
    front = [f"/{name}/" for name, it in attached if it.pages]
    app = Starlette(
        routes=[
            Mount(
                PREFIX,
                api,
                middleware=[
                    Middleware(Access, parts, owner_token),
                    Middleware(_WhenWritable, parts),
                ],
            ),
            Route("/mcp", _BrainsOnly(parts)),
            *pages.ROUTES,
            *(_mount(name, it.pages) for name, it in attached if it.pages),
            *(Route("/", RedirectResponse(path)) for path in front[:1]),
        ],
        middleware=[
            Middleware(WholeBody),
            Middleware(OwnAddressOnly, urlsplit(parts.url).port, parts.config.public_url),
        ],
        exception_handlers=dict.fromkeys(
            (Refusal, ToolError, HTTPException, sqlite3.Error, Exception), _on_error
        ),
    )
    app.state.parts, app.state.event_streams = parts, set()
    return app


def _mount(name: str, routes: Sequence[BaseRoute]) -> Mount:
    return Mount(f"/{name}", Router(routes, redirect_slashes=False))


async def _on_error(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return refuse(error)
        case ToolError():
            return refuse(Refusal("invalid", str(error)))
        case HTTPException(status_code=405):
            allowed = ", ".join(_methods(request))
            response = refuse(Refusal("method_not_allowed", f"This route takes only {allowed}."))
            response.headers["Allow"] = allowed
            return response
        case HTTPException():
            return refuse(Refusal("not_found", f"There is no such route. The API is at {PREFIX}."))
        case sqlite3.Error():
            log.error("The database failed", exc_info=error)
            return refuse(Refusal("unavailable", f"The database failed: {error}."))
        case _:
            return refuse(Refusal("internal", f"Cognix failed: {type(error).__name__}: {error}."))


def _methods(request: Request) -> list[str]:
    """All that a path takes. Starlette's own error names only those of its first route."""
    routes = _routes_at(request.app.routes, {**request.scope, "root_path": ""})
    return sorted({method for route in routes for method in route.methods or ()})


def _routes_at(routes: Sequence[BaseRoute], scope: Scope) -> Iterator[Route]:
    for route in routes:
        match, inner = route.matches(scope)
        if match is not Match.NONE and isinstance(route, Mount):
            yield from _routes_at(route.routes, {**scope, **inner})
        elif match is not Match.NONE and isinstance(route, Route):
            yield route


class _WhenWritable:
    """Holds a change while another program has the database locked. Reads and Stop go through."""

    def __init__(self, app: ASGIApp, parts: Parts) -> None:
        self._app = app
        self._store = parts.store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("GET", "HEAD") and scope["path"] != f"{PREFIX}/stop":
            with trio.move_on_after(LOCK_SECONDS) as waiting:
                await self._store.writable()
            if waiting.cancelled_caught:
                raise Refusal(
                    "unavailable",
                    "Another program has the database locked, so nothing was done. "
                    "Close that program, and try again.",
                )
        await self._app(scope, receive, send)


class _BrainsOnly:
    """The MCP endpoint. A brain's token opens this and nothing else; the owner's does not."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        parts = self._parts
        if not (principal := parts.tokens.find(bearer(scope))):
            raise Refusal("unauthorized", "This needs the live token of a brain.")

        async def call(tool: str, arguments: JsonObject) -> answers.ToolAnswer:
            try:
                answer = await Invoke(principal, tool, arguments).ask(parts.gate)
            except Refusal as crash:
                answer = answers.error(str(crash))
            principal.characters += len(str(arguments)) + len(answer.text)
            return answer

        response = await mcp.respond(Request(scope, receive), parts.toolbox.listing, call)
        await response(scope, receive, send)
