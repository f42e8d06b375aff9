"""Routes for what the gate guards: cards, the activity log, switches and spend."""

from functools import partial
from typing import Any

from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._actors import Mailbox
from cognix._mail.gate import Decide, Decision, GateMail
from cognix._model.errors import RequestError
from cognix._model.strict import did_you_mean
from cognix._store import actions, spend
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix._timeline.cards import card

from .access import Callers
from .exchange import answer, answer_list, body, json_body, limit

_REASON_CHARACTERS = 1000


@frozen
class Confirmation:
    skip: tuple[int, ...] | None = None
    option: str | None = None


@frozen
class Undoing:
    only: tuple[int, ...] | None = None


@frozen
class Denial:
    reason: str | None = None


def routes(
    store: Store, settings: SettingsTable, callers: Callers, gate: Mailbox[GateMail]
) -> list[Route]:
    async def list_actions(request: Request) -> Response:
        state, before = request.query_params.get("state"), request.query_params.get("before")
        if state is not None and state not in list(actions.State):
            raise RequestError(
                "invalid", f"`state` is not known. {did_you_mean(state, [*actions.State])}"
            )
        if before is not None and not actions.get(store, before):
            raise RequestError("not_found", "`before` is not the id of an action.")
        found = actions.latest(store, limit(request, 100, 1000), state=state, before=before)
        return await answer_list("actions", (card(store, action) for action in found))

    async def get_action(request: Request) -> Response:
        if not (action := actions.get(store, request.path_params["id"])):
            raise RequestError("not_found", "There is no action with that id.")
        return answer(card(store, action))

    async def decide(decision: Decision, request: Request, **details: Any) -> Response:
        surface = callers.surface_of(request)
        deciding = Decide(request.path_params["id"], decision, surface, **details)
        return answer(card(store, await deciding.ask(gate)))

    async def confirm(request: Request) -> Response:
        given = await body(request, Confirmation) if await request.body() else Confirmation()
        return await decide("confirm", request, skip=given.skip or (), option=given.option)

    async def undo(request: Request) -> Response:
        given = await body(request, Undoing) if await request.body() else Undoing()
        if given.only == ():
            raise RequestError("invalid", "`only` names no step. Leave it out to undo them all.")
        return await decide("undo", request, only=given.only or ())

    async def deny(request: Request) -> Response:
        given = await body(request, Denial) if await request.body() else Denial()
        if len(reason := given.reason or "") > _REASON_CHARACTERS:
            raise RequestError("too_large", "`reason` is over the limit of 1,000 characters.")
        return await decide("deny", request, reason=reason)

    async def get_settings(request: Request) -> Response:
        return answer(settings.read())

    async def patch_settings(request: Request) -> Response:
        settings.change(await json_body(request))
        return answer(settings.read())

    async def get_spend(request: Request) -> Response:
        return answer({"days": spend.recent(store)})

    return [
        Route("/actions", list_actions),
        Route("/actions/{id}", get_action),
        Route("/actions/{id}/confirm", confirm, methods=["POST"]),
        Route("/actions/{id}/deny", deny, methods=["POST"]),
        Route("/actions/{id}/stop", partial(decide, "stop"), methods=["POST"]),
        Route("/actions/{id}/undo", undo, methods=["POST"]),
        Route("/settings", get_settings),
        Route("/settings", patch_settings, methods=["PATCH"]),
        Route("/spend", get_spend),
    ]
