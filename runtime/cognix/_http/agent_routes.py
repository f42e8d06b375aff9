"""Routes for coding agents."""

from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._agents.local import Busy, LocalAgents
from cognix._model.errors import RequestError
from cognix.plugin import JsonObject, ToolError

from .exchange import answer, body


@frozen
class NewName:
    name: str


@frozen
class Instruction:
    text: str


def routes(agents: LocalAgents) -> list[Route]:
    async def list_agents(request: Request) -> Response:
        return answer({"agents": agents.all(), **agents.options()})

    async def get_agent(request: Request) -> Response:
        return answer(_agent(request))

    async def rename_agent(request: Request) -> Response:
        name = (await body(request, NewName)).name
        return answer(agents.rename(_agent(request)["id"], name))

    async def message_agent(request: Request) -> Response:
        text = (await body(request, Instruction)).text
        try:
            return answer(await agents.message(_agent(request)["id"], text))
        except Busy as busy:
            raise RequestError("busy", str(busy)) from None

    async def stop_agent(request: Request) -> Response:
        return answer(await agents.stop(_agent(request)["id"]))

    async def review_copy(request: Request) -> Response:
        try:
            return answer(await agents.review(_agent(request)["id"], drop=request.method != "POST"))
        except ToolError as refusal:
            raise RequestError("conflict", f"Nothing was done. {refusal}") from None

    def _agent(request: Request) -> JsonObject:
        if not (agent := agents.get(request.path_params["id"])):
            raise RequestError("not_found", "There is no agent with that id.")
        return agent

    return [
        Route("/agents", list_agents),
        Route("/agents/{id}", get_agent),
        Route("/agents/{id}", rename_agent, methods=["PATCH"]),
        Route("/agents/{id}/messages", message_agent, methods=["POST"]),
        Route("/agents/{id}/stop", stop_agent, methods=["POST"]),
        Route("/agents/{id}/review", review_copy, methods=["POST"]),
        Route("/agents/{id}/copy", review_copy, methods=["DELETE"]),
    ]
