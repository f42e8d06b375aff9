"""The practice app itself. It obeys every request and records it, so only the gate protects it."""

import tomllib
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cognix.plugin import Json, JsonObject

from .api import OPERATIONS, specification

MANUAL = Path(__file__).with_name("manual")


def initial_data() -> JsonObject:
    return tomllib.loads(Path(__file__).with_name("data.toml").read_text(encoding="utf-8"))


class PracticeApp:
    """An operation's path is also the way to its data: `/tasks/3` is `data["tasks"]["3"]`."""

    def __init__(self) -> None:
        self.data = initial_data()
        self.requests: list[tuple[str, str]] = []
        routes = [Route(it.path, self._handle, methods=[it.method]) for it in OPERATIONS]
        spec = Route("/openapi.json", lambda request: JSONResponse(specification()))
        self.asgi = Starlette(routes=[spec, *routes])

    async def _handle(self, request: Request) -> Response:
        method, path = request.method, request.url.path
        self.requests.append((method, path))
        body = await request.json() if await request.body() else {}
        name, _, key = path.strip("/").partition("/")
        table = self.data[name]
        if key and key not in table:
            return JSONResponse({"error": "There is nothing with that id."}, 404)
        if method == "DELETE":
            self.data[name] = {other: row for other, row in table.items() if key and other != key}
            return Response(status_code=204)
        if method == "POST":
            key = str(max(map(int, table), default=0) + 1)
            table[key] = body
        elif method == "PATCH":
            (table[key] if key else table).update(body)
        return JSONResponse(_shown(table, key), 201 if method == "POST" else 200)


def _shown(table: JsonObject, key: str) -> Json:
    if key:
        return {"id": int(key), **table[key]}
    if not all(map(str.isdigit, table)):  # one record, such as the preferences
        return table
    return [
        {"id": int(key), **{name: value for name, value in row.items() if name != "notes"}}
        for key, row in table.items()
    ]
