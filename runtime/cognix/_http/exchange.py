"""Reads a request strictly, and writes answers and errors in the API's one shape."""

import json
import math
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar
from urllib.parse import unquote_to_bytes

import trio
from starlette.requests import Request
from starlette.responses import Response

from cognix._model.convert import records
from cognix._model.errors import RequestError
from cognix._model.json_values import MAX_DEPTH, dumps, too_deep
from cognix._model.strict import Invalid, parse
from cognix._model.text import not_utf8
from cognix.plugin import Json, JsonObject, redact

T = TypeVar("T")

PREFIX = "/api/copilot"
MAX_BODY_BYTES = 8 * 2**20
_TURN_SECONDS = 0.001
_STATUSES = {
    "invalid": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "too_large": 413,
    "too_many": 429,
    "internal": 500,
    "unavailable": 503,
}
"""Any other code is about the state of things, not about the request: 409."""


def answer(content: Json, status: int = 200) -> Response:
    return Response(dumps(records.unstructure(content)), status, media_type="application/json")


async def answer_list(name: str, items: Iterable[Json]) -> Response:
    """As `answer({name: items})`. Others have their turn while a long one is made."""
    parts = [part async for part in paced(dumps(records.unstructure(it)) for it in items)]
    return Response(f'{{"{name}":[{",".join(parts)}]}}', media_type="application/json")


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """For items that take time to make, and need the store, which no thread can read."""
    rested = time.perf_counter()
    for item in items:
        yield item
        if time.perf_counter() - rested > _TURN_SECONDS:
            await trio.lowlevel.checkpoint()
            rested = time.perf_counter()


def refuse(refusal: RequestError, **more: Json) -> Response:
    error = {"code": refusal.code, "message": redact(str(refusal)), **more}
    response = answer({"error": error}, _STATUSES.get(refusal.code, 409))
    if refusal.code == "unauthorized":
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def removed(was_there: bool, what: str) -> Response:
    if not was_there:
        raise RequestError("not_found", f"There is no {what} with that id.")
    return answer({"removed": True})


async def json_body(request: Request) -> JsonObject:
    try:
        text = (await request.body()).decode("utf-8-sig")
        data = json.loads(text, parse_constant=_finite, parse_float=_finite)
    except UnicodeDecodeError as error:
        raise RequestError("invalid", not_utf8("The body", error)) from None
    except ValueError as error:
        raise RequestError("invalid", f"The body is not JSON: {error}.") from None
    except RecursionError:
        data = None
    if not isinstance(data, dict) or too_deep(data):
        raise RequestError("invalid", f"The body must be a JSON object, at most {MAX_DEPTH} deep.")
    return data


async def body(request: Request, record: type[T]) -> T:
    try:
        return parse(await json_body(request), record)
    except Invalid as error:
        raise RequestError("invalid", str(error)) from None


def text_parameter(request: Request, name: str) -> str:
    if name not in request.query_params:
        raise RequestError("invalid", f"The parameter `{name}` is missing.")
    try:
        unquote_to_bytes(request.scope["query_string"]).decode()
    except UnicodeDecodeError as error:
        raise RequestError("invalid", not_utf8("The query", error)) from None
    return request.query_params[name]


def limit(request: Request, default: int, most: int) -> int:
    return whole_number(request, "limit", default, most)


def whole_number(request: Request, name: str, default: int, most: int) -> int:
    """A parameter. Asking for more than `most` gives `most`."""
    text = request.query_params.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise RequestError("invalid", f"`{name}` must be a whole number.")
    return min(int(text), most)


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number[:20]} is not a finite number")
    return value
