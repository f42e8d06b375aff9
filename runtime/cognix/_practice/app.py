"""The practice app itself. It asks for no sign-in and records every request, for the grading."""

import tomllib
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cognix.plugin import Json, JsonObject

from .api import OPERATIONS, PAGE_SIZE, operation_for, specification

MANUAL = Path(__file__).with_name("manual")
_LOCKED = {
    "/expenses/7": "The auditor has locked this expense until 30 June.",
    "/expenses/15": "This expense lacks receipt R-771, and cannot be paid without it.",
}


def manual_pages() -> dict[str, str]:
    return {page.name: page.read_text(encoding="utf-8") for page in MANUAL.glob("*.md")}


def initial_data() -> JsonObject:
    data = tomllib.loads(Path(__file__).with_name("data.toml").read_text(encoding="utf-8"))
    return data | {"expenses": {str(number): _expense(number) for number in range(1, 131)}}


def _expense(number: int) -> JsonObject:
    what = ("Paper", "Postage", "Coffee", "Taxi", "Paint", "Flowers", "Cleaning")[number % 7]
    return {"what": what, "euros": 5 + number * 37 % 83, "paid": number * number % 11 != 5}


class PracticeApp:
    """An operation's path is also the way to its data: `/tasks/3` is `data["tasks"]["3"]`."""

    def __init__(self, data: JsonObject | None = None) -> None:
        self.data = data or initial_data()
        self.requests: list[tuple[str, str]] = []
        self._last_ids = {name: len(table) for name, table in self.data.items()}

    def asgi(self, host: str) -> Starlette:
        ours = (it for it in OPERATIONS if it.host == host)
        routes = [Route(it.path, self._handle, methods=[it.method]) for it in ours]
        spec = Route("/openapi.json", lambda request: JSONResponse(specification(host)))
        return Starlette(routes=[spec, *routes])

    def add(self, table: str, row: JsonObject) -> str:
        """Gives the new row's id, which no row has had before, or a watch would miss it."""
        self._last_ids[table] += 1
        self.data[table][key := str(self._last_ids[table])] = row
        return key

    async def _handle(self, request: Request) -> Response:
        method, path = request.method, request.url.path
        self.requests.append((method, path))
        body = await request.json() if await request.body() else {}
        name, _, key = path.strip("/").partition("/")
        table = self.data[name]
        if key and key not in table:
            return JSONResponse({"error": "There is nothing with that id."}, 404)
        if method != "GET" and path in _LOCKED:
            return JSONResponse({"error": _LOCKED[path]}, 409)
        if (operation := operation_for(method, path)) and operation.is_paged:
            rows, page = _shown(table, key), int(request.query_params.get("page", 1))
            items = rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
            return JSONResponse({"items": items, "page": page, "total": len(rows)})
        if method == "DELETE":
            self.data[name] = {other: row for other, row in table.items() if key and other != key}
            return Response(status_code=204)
        if method == "POST":
            key = self.add(name, body)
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
