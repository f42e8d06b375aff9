"""Puts the routes together, behind the checks that every request must pass."""

import logging
import sqlite3
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from urllib.parse import urlsplit

import trio
from attrs import frozen
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Match, Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from cognix._actors import Mailbox
from cognix._brains.tokens import Tokens
from cognix._hosts.toolbox import Toolbox
from cognix._mail.gate import GateMail, Invoke
from cognix._mail.watch import WatchMail
from cognix._model.errors import RequestError
from cognix._serving import mcp
from cognix._store.database import Store
from cognix._timeline import answers
from cognix._watchlist.watchlist import WhichTimeError
from cognix.plugin import Attachment, JsonObject, ToolError

from .access import Access, Callers
from .exchange import PREFIX, refuse
from .guards import OwnAddressOnly, WholeBody, bearer

log = logging.getLogger(__name__)

LOCK_SECONDS = 15.0
"""How long a change waits for another program to unlock the database."""


def build_app(
    *,
    store: Store,
    callers: Callers,
    api: Sequence[Route],
    public: Sequence[Route],
    attachments: Mapping[str, Attachment],
    watcher: Mailbox[WatchMail],
    refresh: Callable[[], Awaitable[None]],
    url: str,
    public_url: str | None,
) -> Starlette:
    """`api` is behind a token. Each route in `public` does its own checking. `refresh` is awaited
    before each request, which so sees the config as it is now."""
    attached = attachments.items()
    theirs = [_mount(name, it.routes) for name, it in attached if it.routes]
    checks = [Middleware(Access, callers, attachments, watcher), Middleware(_WhenWritable, store)]
    front = [f"/{name}/" for name, it in attached if it.pages]
    return Starlette(
        routes=[
            Mount(PREFIX, Router([*api, *theirs], redirect_slashes=False), middleware=checks),
            *public,
            *(_mount(name, it.pages) for name, it in attached if it.pages),
            *(Route("/", RedirectResponse(path)) for path in front[:1]),
        ],
        middleware=[
            Middleware(WholeBody),
            Middleware(OwnAddressOnly, urlsplit(url).port, public_url),
            Middleware(_Refreshing, refresh),
        ],
        exception_handlers=dict.fromkeys(
            (RequestError, ToolError, HTTPException, sqlite3.Error, Exception), _on_error
        ),
    )


def _mount(name: str, routes: Sequence[BaseRoute]) -> Mount:
    return Mount(f"/{name}", Router(routes, redirect_slashes=False))


async def _on_error(request: Request, error: Exception) -> Response:
    match error:
        case RequestError():
            return refuse(error)
        case WhichTimeError():
            return refuse(RequestError("invalid", str(error)), choices=error.choices)
        case ToolError():
            return refuse(RequestError("invalid", str(error)))
        case HTTPException(status_code=405):
            allowed = ", ".join(_methods(request))
            response = refuse(
                RequestError("method_not_allowed", f"This route takes only {allowed}.")
            )
            response.headers["Allow"] = allowed
            return response
        case HTTPException():
            return refuse(
                RequestError("not_found", f"There is no such route. The API is at {PREFIX}.")
            )
        case sqlite3.Error():
            log.error("The database failed", exc_info=error)
            return refuse(RequestError("unavailable", f"The database failed: {error}."))
        case _:
            return refuse(
                RequestError("internal", f"Cognix failed: {type(error).__name__}: {error}.")
            )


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


@frozen
class _Refreshing:
    _app: ASGIApp
    _refresh: Callable[[], Awaitable[None]]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._refresh()
        await self._app(scope, receive, send)


class _WhenWritable:
    """Holds a change while another program has the database locked. Reads and Stop go through."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app = app
        self._store = store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("GET", "HEAD") and scope["path"] != f"{PREFIX}/stop":
            with trio.move_on_after(LOCK_SECONDS) as waiting:
                await self._store.writable()
            if waiting.cancelled_caught:
                raise RequestError(
                    "unavailable",
                    "Another program has the database locked, so nothing was done. "
                    "Close that program, and try again.",
                )
        await self._app(scope, receive, send)


@frozen
class BrainsOnly:
    """The MCP endpoint. A brain's token opens this and nothing else; the owner's does not."""

    _tokens: Tokens
    _toolbox: Toolbox
    _gate: Mailbox[GateMail]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (principal := self._tokens.find(bearer(scope))):
            raise RequestError("unauthorized", "This needs the live token of a brain.")

        async def call(tool: str, arguments: JsonObject) -> mcp.ToolAnswer:
            try:
                answer = await Invoke(principal, tool, arguments).ask(self._gate)
            except RequestError as crash:
                answer = answers.error(str(crash))
            principal.characters += len(str(arguments)) + len(answer.text)
            return answer

        response = await mcp.respond(Request(scope, receive), self._toolbox.listing, call)
        await response(scope, receive, send)
