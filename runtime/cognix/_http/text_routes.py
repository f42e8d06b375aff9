"""Routes for the texts that Cognix keeps: facts in memory, and artifacts."""

from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._model.errors import RequestError
from cognix.plugin import JsonObject, Texts

from .exchange import answer, body, removed


@frozen
class Fact:
    text: str


@frozen
class Artifact:
    name: str
    text: str


def routes(memory: Texts, artifacts: Texts) -> list[Route]:
    async def list_memory(request: Request) -> Response:
        return answer({"memory": [_without("name", fact) for fact in memory.all()]})

    async def add_fact(request: Request) -> Response:
        fact = memory.put((await body(request, Fact)).text)
        return answer(_without("name", fact), 201)

    async def edit_fact(request: Request) -> Response:
        fact_id = request.path_params["id"]
        text = (await body(request, Fact)).text
        if not memory.get(fact_id):
            raise RequestError("not_found", "There is no fact with that id.")
        return answer(_without("name", memory.put(text, item_id=fact_id)))

    async def delete_fact(request: Request) -> Response:
        return removed(memory.delete(request.path_params["id"]), "fact")

    async def list_artifacts(request: Request) -> Response:
        published = artifacts.all()
        return answer({"artifacts": [_without("text", artifact) for artifact in published]})

    async def publish_artifact(request: Request) -> Response:
        new = await body(request, Artifact)
        return answer(_without("text", artifacts.put(new.text, name=new.name)), 201)

    async def delete_artifact(request: Request) -> Response:
        return removed(artifacts.delete(request.path_params["id"]), "artifact")

    return [
        Route("/memory", list_memory),
        Route("/memory", add_fact, methods=["POST"]),
        Route("/memory/{id}", edit_fact, methods=["PATCH"]),
        Route("/memory/{id}", delete_fact, methods=["DELETE"]),
        Route("/artifacts", list_artifacts),
        Route("/artifacts", publish_artifact, methods=["POST"]),
        Route("/artifacts/{id}", delete_artifact, methods=["DELETE"]),
    ]


def _without(key: str, item: JsonObject) -> JsonObject:
    return {name: value for name, value in item.items() if name != key}
