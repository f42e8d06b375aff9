"""Who is calling the API, and what their token opens."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from cognix._errors import Refusal
from cognix._gate.tokens import matches
from cognix._parts import Parts
from cognix._store import grants
from cognix.plugin import Risk, Surface

from .exchange import PREFIX, parts_of
from .guards import bearer

_ONLY = {"login": "/tokens/exchange", "notify": "/notify"}
"""The one route that each narrow scope opens."""
_NOT_INPUT = ("warm", "notify")
_API = Surface(name="api", confirms=Risk.CONSEQUENTIAL)


class Access:
    def __init__(self, app: ASGIApp, parts: Parts, owner_token: str) -> None:
        self._app = app
        self._parts = parts
        self._owner_token = owner_token
        self._not_input: Collection[str] = {*_NOT_INPUT, *parts.attachments}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        token, route = bearer(scope), scope["path"].removeprefix(PREFIX)
        grant = None
        if not matches(self._owner_token, token):
            if not (grant := grants.find(self._parts.store, token)):
                raise Refusal(
                    "unauthorized",
                    "The token is missing, used up or revoked. A program sends the one in "
                    "service.json as a Bearer token; a browser signs in with `cognix open`.",
                )
            if grant.scope != "browser" and route != _ONLY.get(grant.scope):
                raise Refusal("forbidden", f"A `{grant.scope}` token does not open this route.")
        scope["grant"] = grant
        if self._is_input(scope, route):
            self._parts.owner_is_here()
        await self._app(scope, receive, send)

    def _is_input(self, scope: Scope, route: str) -> bool:
        return (
            scope.get("method") not in ("GET", "HEAD")
            and route.split("/")[1] not in self._not_input
            and Headers(scope=scope).get("x-cognix-attended", "").lower() != "false"
        )


def is_still_allowed(request: Request) -> bool:
    """For an answer that goes on long after its request was let in."""
    return not request.scope["grant"] or bool(
        grants.find(parts_of(request).store, bearer(request.scope))
    )


def surface_of(request: Request) -> Surface:
    parts, name = parts_of(request), request.headers.get("x-cognix-surface", _API.name)
    if name == parts.config.host.kind and name not in parts.plugins.surfaces:
        return Surface(name=name, confirms=Risk.READ)
    if not (surface := {**parts.plugins.surfaces, _API.name: _API}.get(name)):
        raise Refusal("forbidden", "`X-Cognix-Surface` names no installed surface.")
    return surface
