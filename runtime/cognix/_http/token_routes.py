"""Routes for tokens: the brains' own, and those that the owner hands out."""

from typing import cast, get_args

from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._actors import Mailbox
from cognix._brains.tokens import Tokens, new_token
from cognix._mail.driver import DriverMail, Retire
from cognix._model.convert import records
from cognix._model.errors import RequestError
from cognix._model.strict import did_you_mean
from cognix._store import grants
from cognix._store.database import Store
from cognix._store.grants import Grant, Scope
from cognix.plugin import redact, visible

from .access import Callers
from .exchange import answer, body, removed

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


def routes(
    store: Store, tokens: Tokens, callers: Callers, public_url: str, driver: Mailbox[DriverMail]
) -> list[Route]:
    async def list_tokens(request: Request) -> Response:
        granted = [
            {**records.unstructure(it), "used_at": callers.used_at.get(it.id)}
            for it in grants.live(store)
        ]
        return answer({"tokens": [*tokens.listing(), *granted]})

    async def issue_token(request: Request) -> Response:
        new = await body(request, NewToken)
        if new.scope not in (scopes := list(get_args(Scope))):
            raise RequestError(
                "invalid", f"`scope` is not known. {did_you_mean(new.scope, scopes)}"
            )
        scope = cast(Scope, new.scope)
        caller: Grant | None = request.scope["grant"]
        lender = caller.id if caller and scope in _SIGN_INS else None
        token = new_token()
        with store.transaction() as tx:
            if not callers.is_still_allowed(request):
                raise RequestError("unauthorized", "This browser was signed out.")
            grant = grants.add(store, tx, token, scope, _tidy(new.name), lender)
        return _issued(grant, token)

    async def exchange_token(request: Request) -> Response:
        login: Grant | None = request.scope["grant"]
        if not login or login.scope != "login":
            raise RequestError("forbidden", "Only a `login` token can be exchanged.")
        device = await body(request, Device) if await request.body() else Device()
        token = new_token()
        with store.transaction() as tx:
            if not grants.remove(store, tx, login.id):
                raise RequestError(
                    "unauthorized", "That link has been used. `cognix open` makes another."
                )
            old, lender = grants.find(store, device.replaces), login.borrowed_from
            if old and lender == old.id:
                lender = old.borrowed_from
            grant = grants.add(
                store, tx, token, "browser", _tidy(device.name or login.name), lender
            )
            if old and old.scope == "browser":
                grants.replace(store, tx, old, grant)
        return _issued(grant, token)

    async def revoke_token(request: Request) -> Response:
        token_id = request.path_params["id"]
        if revoked := tokens.revoke(token_id):
            driver.post(Retire("You revoked the brain's token."))
        else:
            with store.transaction() as tx:
                revoked = grants.remove(store, tx, token_id)
        return removed(revoked, "token")

    def _issued(grant: Grant, token: str) -> Response:
        url = f"{public_url}/shared/{token}" if grant.scope == "read" else None
        return answer({**records.unstructure(grant), "token": token, "url": url}, 201)

    return [
        Route("/tokens", list_tokens),
        Route("/tokens", issue_token, methods=["POST"]),
        Route("/tokens/exchange", exchange_token, methods=["POST"]),
        Route("/tokens/{id}", revoke_token, methods=["DELETE"]),
    ]


def _tidy(name: str) -> str:
    return visible(" ".join(redact(name).split())[:_NAME_CHARACTERS])
