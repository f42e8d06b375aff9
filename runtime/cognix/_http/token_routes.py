"""Routes for tokens: the brains' own, and those that the owner hands out."""

from typing import cast, get_args

from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._convert import records
from cognix._driver.mail import Retire
from cognix._errors import Refusal
from cognix._gate.tokens import new_token
from cognix._store import grants
from cognix._store.grants import Grant, Scope
from cognix._strict import did_you_mean
from cognix.plugin import redact, visible

from .access import is_still_allowed
from .exchange import answer, body, parts_of, removed

_NAME_CHARACTERS = 100
_SIGN_INS = ("login", "browser")


@frozen
class NewToken:
    scope: str
    name: str = ""


@frozen
class Device:
    name: str = ""
    replaces: str = ""
    """The token that this browser had until now."""


async def list_tokens(request: Request) -> Response:
    parts = parts_of(request)
    return answer({"tokens": [*parts.tokens.listing(), *grants.live(parts.store)]})


async def issue_token(request: Request) -> Response:
    new = await body(request, NewToken)
    if new.scope not in (scopes := list(get_args(Scope))):
        raise Refusal("invalid", f"`scope` is not known. {did_you_mean(new.scope, scopes)}")
    parts, scope = parts_of(request), cast(Scope, new.scope)
    caller: Grant | None = request.scope["grant"]
    lender = caller.id if caller and scope in _SIGN_INS else None
    token = new_token()
    with parts.store.transaction() as tx:
        if not is_still_allowed(request):
            raise Refusal("unauthorized", "This browser was signed out.")
        grant = grants.add(parts.store, tx, token, scope, _tidy(new.name), lender)
    return _issued(request, grant, token)


async def exchange_token(request: Request) -> Response:
    login: Grant | None = request.scope["grant"]
    if not login or login.scope != "login":
        raise Refusal("forbidden", "Only a `login` token can be exchanged.")
    device = await body(request, Device) if await request.body() else Device()
    store, token = parts_of(request).store, new_token()
    with store.transaction() as tx:
        if not grants.remove(store, tx, login.id):
            raise Refusal("unauthorized", "That link has been used. `cognix open` makes another.")
        old, lender = grants.find(store, device.replaces), login.borrowed_from
        if old and lender == old.id:
            lender = old.borrowed_from
        grant = grants.add(store, tx, token, "browser", _tidy(device.name or login.name), lender)
        if old and old.scope == "browser":
            grants.replace(store, tx, old, grant)
    return _issued(request, grant, token)


async def revoke_token(request: Request) -> Response:
    parts, token_id = parts_of(request), request.path_params["id"]
    if revoked := parts.tokens.revoke(token_id):
        parts.driver.overtake(Retire("You revoked the brain's token."))
    else:
        with parts.store.transaction() as tx:
            revoked = grants.remove(parts.store, tx, token_id)
    return removed(revoked, "token")


def _tidy(name: str) -> str:
    return visible(" ".join(redact(name).split())[:_NAME_CHARACTERS])


def _issued(request: Request, grant: Grant, token: str) -> Response:
    url = f"{parts_of(request).public_url}/shared/{token}" if grant.scope == "read" else None
    return answer({**records.unstructure(grant), "token": token, "url": url}, 201)


ROUTES = [
    Route("/tokens", list_tokens),
    Route("/tokens", issue_token, methods=["POST"]),
    Route("/tokens/exchange", exchange_token, methods=["POST"]),
    Route("/tokens/{id}", revoke_token, methods=["DELETE"]),
]
