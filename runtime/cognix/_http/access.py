"""Who is calling the API, and what their token opens."""

from collections.abc import Collection, Mapping
from datetime import datetime

from attrs import field, frozen
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from cognix._actors import Mailbox
from cognix._brains.tokens import matches
from cognix._hosts.hosts import Hosts
from cognix._mail.watch import OwnerInput, WatchMail
from cognix._model.errors import RequestError
from cognix._store import grants
from cognix._store.database import Store
from cognix._store.grants import Grant
from cognix.plugin import Risk, Surface

from .exchange import PREFIX
from .guards import bearer

_ONLY = {"login": "/tokens/exchange", "notify": "/notify"}
"""The one route that each narrow scope opens."""
_NOT_INPUT = ("warm", "notify")
_API = Surface(name="api", confirms=Risk.CONSEQUENTIAL)


@frozen
class Callers:
    """Tells from a request who sent it."""

    _store: Store
    _owner_token: str = field(repr=False)
    _surfaces: Mapping[str, Surface]
    _hosts: Hosts
    used_at: dict[str, datetime] = field(init=False, factory=dict)
    """By a grant's id. It is not stored, since that would make a write of every read."""

    def use(self, token: str) -> Grant | None:
        if grant := grants.find(self._store, token):
            self.used_at[grant.id] = self._store.now()
        return grant

    def grant(self, scope: Scope, route: str) -> Grant | None:
        """What lets the request use this route; None for the owner's own token."""
        if matches(self._owner_token, token := bearer(scope)):
            return None
        if not (grant := self.use(token)):
            raise RequestError(
                "unauthorized",
                "The token is missing, used up or revoked. A program sends the one in "
                "service.json as a Bearer token; a browser signs in with `cognix open`.",
            )
        if grant.scope != "browser" and route != _ONLY.get(grant.scope):
            raise RequestError("forbidden", f"A `{grant.scope}` token does not open this route.")
        return grant

    def is_still_allowed(self, request: Request) -> bool:
        """For an answer that goes on long after its request was let in."""
        return not request.scope["grant"] or bool(grants.find(self._store, bearer(request.scope)))

    def surface_of(self, request: Request) -> Surface:
        name = request.headers.get("x-cognix-surface", _API.name)
        if name not in self._surfaces and any(it.key == name for it in self._hosts.values()):
            return Surface(name=name, confirms=Risk.READ)
        if not (surface := {**self._surfaces, _API.name: _API}.get(name)):
            raise RequestError("forbidden", "`X-Cognix-Surface` names no installed surface.")
        return surface


@frozen
class Access:
    """Lets a request in, and tells the watch engine when that shows the owner to be here."""

    _app: ASGIApp
    _callers: Callers
    _plugin_routes: Collection[str]
    _watcher: Mailbox[WatchMail]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = scope["path"].removeprefix(PREFIX)
        scope["grant"] = self._callers.grant(scope, route)
        if self._is_input(scope, route):
            self._watcher.nudge(OwnerInput())
        await self._app(scope, receive, send)

    def _is_input(self, scope: Scope, route: str) -> bool:
        return (
            scope.get("method") not in ("GET", "HEAD")
            and route.split("/")[1] not in (*_NOT_INPUT, *self._plugin_routes)
            and Headers(scope=scope).get("x-cognix-attended", "").lower() != "false"
        )
