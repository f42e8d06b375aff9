"""Routes for stored files."""

from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._files.shelf import Shelf
from cognix._model.errors import RequestError
from cognix.plugin import FileData

from .exchange import answer, removed, text_parameter

_GONE = "There is no file with that id. It may have been deleted."


def routes(shelf: Shelf) -> list[Route]:
    async def add_file(request: Request) -> Response:
        name, media_type = text_parameter(request, "name"), request.headers.get("content-type", "")
        if media_type.startswith("multipart/form-data"):
            raise RequestError("invalid", "Send the file's own bytes as the body, not a form.")
        if media_type.startswith("application/x-www-form-urlencoded"):  # what curl says by default
            media_type = ""
        return answer(
            await shelf.add(FileData(name, media_type, await request.body()), "owner"), 201
        )

    async def list_files(request: Request) -> Response:
        return answer({"files": shelf.all()})

    async def get_file(request: Request) -> Response:
        if not (file := shelf.get(request.path_params["id"])):
            raise RequestError("not_found", _GONE)
        return answer(file)

    async def get_content(request: Request) -> Response:
        if not (file := shelf.content(request.path_params["id"])):
            raise RequestError("not_found", _GONE)
        headers = {
            "Content-Type": file.media_type,
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
            "Content-Security-Policy": "sandbox; default-src 'none'",
        }
        return Response(file.data, headers=headers)

    async def delete_file(request: Request) -> Response:
        return removed(shelf.delete(request.path_params["id"]), "file")

    return [
        Route("/files", add_file, methods=["POST"]),
        Route("/files", list_files),
        Route("/files/{id}", get_file),
        Route("/files/{id}", delete_file, methods=["DELETE"]),
        Route("/files/{id}/content", get_content),
    ]
