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

from .exchange import answer, body, parts_of, removed

_NAME_CHARACTERS = 100


@frozen
class NewToken:
    scope: str
    name: str = ""


@frozen
class Device:
    name: str = ""


async def list_tokens(request: Request) -> Response:
    parts = parts_of(request)
    return answer({"tokens": [*parts.tokens.listing(), *grants.live(parts.store)]})


async def issue_token(request: Request) -> Response:
    new = await body(request, NewToken)
    if new.scope not in (scopes := list(get_args(Scope))):
        raise Refusal("invalid", f"`scope` is not known. {did_you_mean(new.scope, scopes)}")
    return _issue(request, cast(Scope, new.scope), new.name)


async def exchange_token(request: Request) -> Response:
    login: Grant | None = request.scope["grant"]
    if not login or login.scope != "login":
        raise Refusal("forbidden", "Only a `login` token can be exchanged.")
    device = await body(request, Device) if await request.body() else Device()
    return _issue(request, "browser", device.name or login.name, spends=login)


async def revoke_token(request: Request) -> Response:
    parts, token_id = parts_of(request), request.path_params["id"]
    if revoked := parts.tokens.revoke(token_id):
        parts.driver.overtake(Retire("You revoked the brain's token."))
    else:
        with parts.store.transaction() as tx:
            revoked = grants.remove(tx, token_id)
    return removed(revoked, "token")


def _issue(request: Request, scope: Scope, name: str, spends: Grant | None = None) -> Response:
    parts, token = parts_of(request), new_token()
    name = visible(" ".join(redact(name).split())[:_NAME_CHARACTERS])
    with parts.store.transaction() as tx:
        if spends and not grants.remove(tx, spends.id):
            raise Refusal("unauthorized", "That link has been used. `cognix open` makes another.")
        grant = grants.add(parts.store, tx, token, scope, name)
    url = f"{parts.public_url}/shared/{token}" if scope == "read" else None
    return answer({**records.unstructure(grant), "token": token, "url": url}, 201)


ROUTES = [
    Route("/tokens", list_tokens),
    Route("/tokens", issue_token, methods=["POST"]),
    Route("/tokens/exchange", exchange_token, methods=["POST"]),
    Route("/tokens/{id}", revoke_token, methods=["DELETE"]),
]
