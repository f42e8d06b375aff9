"""What the daemon may ask of the extension: the page's requests, and its dialog's."""

import hmac
import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from urllib.parse import quote

import trio
from attrs import asdict
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from cognix.client import ApiError, Card, Client, NotRunningError, as_record, connect
from cognix.plugin import Json, JsonObject, config_path

from . import DIALOG, PAGE
from .confirmation import Choice, confirmation, decision

MAX_REQUEST_BYTES = 8 * 2**20
MAX_ANSWER_BYTES = 2**20
MAX_WAIT_SECONDS = 8
"""How long the daemon waits for an answer is not published, so a long poll is kept short."""

_OPEN = {
    *("actions", "agents", "artifacts", "brains", "changes", "context", "credential", "docs"),
    *("export", "gaps", "health", "memory", "messages", "presence", "queue", "search"),
    *("settings", "spend", "status", "stop", "thread", "voice", "warm", "watches", "web/markdown"),
    "notices",
}
"""With all under them. A route that is not here, a plugin's above all, might hand out access."""

_OPERATION = re.compile(r"([\w-]{1,80}?)(?:-(skip|only|option)-([0-9a-f]{1,250}))?", re.ASCII)

_connecting = trio.Lock()


@asynccontextmanager
async def service(surface: str, *, start: bool) -> AsyncIterator[Client]:
    """A client. They connect in turn, so that a page's first requests start one service."""
    async with AsyncExitStack() as stack:
        async with _connecting:
            client = await stack.enter_async_context(connect(surface=surface, start=start))
        yield client


def build_app(secret: str, *, has_page: bool) -> Starlette:
    app = Starlette(
        routes=[
            Route("/start", _start),
            Route("/api/copilot/{route:path}", _pass, methods=["GET", "POST", "PATCH", "DELETE"]),
            Route("/operations/{id}", _operation),
            Route("/__picode/confirm", _confirm, methods=["POST"]),
        ],
        middleware=[Middleware(_DaemonOnly, secret)],
        exception_handlers=dict.fromkeys((ApiError, NotRunningError, HTTPException), _on_error),
    )
    app.state.has_page = has_page
    return app


class _DaemonOnly:
    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app = app
        self._secret = secret.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan":
            sent = Headers(scope=scope).get("x-picode-proxy-secret", "")
            if not hmac.compare_digest(sent.encode("latin-1"), self._secret):
                app = _refusal(403, "forbidden", "Only PiCode may call this extension.")
        await app(scope, receive, send)


async def _start(request: Request) -> Response:
    """The start page asks whether the chat can be opened."""
    if not request.app.state.has_page:
        raise ApiError(
            503,
            "no_page",
            "Cognix cannot write its page in the extension's folder. In a clone, run "
            "`cognix extension build contrib/picode-extension`, then install that folder again.",
        )
    kinds = [host["kind"] for host in (await _call(PAGE, "GET", "/status"))["hosts"]]
    if "picode" not in kinds:
        raise ApiError(
            409,
            "other_host",
            f"Cognix is running with the host `{kinds[0]}`, so it cannot see or change PiCode. "
            f'Make sure that `{config_path()}` has `kind = "picode"` under `[host]`, '
            "then run `cognix service stop` and check again. Your thread is kept.",
        )
    return JSONResponse({"ready": True})


async def _pass(request: Request) -> Response:
    body = await _body(request)
    words = request.path_params["route"].split("/")
    method, query = as_meant(request.method, request.query_params)
    if not _is_open(method, words):
        raise ApiError(
            403, "forbidden", "That is not possible inside PiCode. Run `cognix open` for it."
        )
    answer = await _call(PAGE, method, _path(*words), query, body)
    response = PlainTextResponse(answer) if isinstance(answer, str) else JSONResponse(answer)
    if len(response.body) > MAX_ANSWER_BYTES:
        raise ApiError(
            413, "too_large", "The answer is over the 1 MiB that PiCode passes on. Ask for less."
        )
    return response


def as_meant(method: str, query: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The daemon is only known to carry GET and POST, so a POST may name another in `_method`."""
    rest = dict(query)
    if method == "POST" and rest.get("_method") in ("PATCH", "DELETE"):
        method = rest.pop("_method")
    with suppress(KeyError, ValueError):  # the service says what is wrong with it
        if float(rest["wait"]) > MAX_WAIT_SECONDS:
            rest["wait"] = str(MAX_WAIT_SECONDS)
    return method, rest


async def _operation(request: Request) -> Response:
    action, choice = await _action(request.path_params["id"])
    return JSONResponse({"confirmation": confirmation(action, choice)})


async def _confirm(request: Request) -> Response:
    body = await _body(request) or {}
    seen = request.headers.get("x-picode-owner-confirmed")
    if not seen or seen != body.get("revision"):
        raise ApiError(403, "forbidden", "A class 2 card is confirmed in PiCode's own dialog.")
    action, choice = await _action(str(body.get("operationId")))
    if seen != confirmation(action, choice)["revision"]:
        raise ApiError(409, "stale", "Nothing was done: this is not what the dialog showed.")
    path = _path("actions", action.id, decision(action))
    chosen = {name: value for name, value in asdict(choice).items() if value}
    return JSONResponse(await _call(DIALOG, "POST", path, body=chosen or None))


async def _action(operation: str) -> tuple[Card, Choice]:
    """Read a card, and the steps or the option chosen on it: the bits of a number after its id.

    A dash may stand for the underscore, which the daemon may not take in an id.
    """
    if not (found := _OPERATION.fullmatch(operation)):
        raise ApiError(404, "not_found", "There is no action with that id.")
    card = as_record(Card, await _call(PAGE, "GET", _path("actions", found[1].replace("-", "_"))))
    bits = int(found[3] or "0", 16)
    chosen = [at for at in range(bits.bit_length()) if bits >> at & 1]
    if found[2] != "option":
        return card, Choice(only=chosen) if found[2] == "only" else Choice(skip=chosen)
    if len(chosen) != 1 or chosen[0] >= len(card.options):
        raise ApiError(400, "invalid", "This card has no such option.")
    return card, Choice(option=[*card.options][chosen[0]])


async def _call(
    surface: str, method: str, path: str, query: Mapping[str, str] | None = None, body: Json = None
) -> Json:
    # A page that is merely open must not undo `cognix service stop`.
    async with service(surface, start=path != "/changes") as client:
        return await client.request(method, path, params=query, json=body)


def _is_open(method: str, words: list[str]) -> bool:
    if words[0] == "tokens":
        return method in ("GET", "DELETE")
    if words[0] == "hosts":
        return method == "GET"
    if words[0] == "files":  # their records, since the daemon carries no bytes
        return method in ("GET", "DELETE") and len(words) <= 2
    return words[0] in _OPEN or "/".join(words[:2]) in _OPEN


def _path(*words: str) -> str:
    """A path that means to the service exactly these words, which are what was checked."""
    if {"", ".", ".."} & set(words):
        raise HTTPException(404)
    return "".join(f"/{quote(word, safe='')}" for word in words)


async def _body(request: Request) -> JsonObject | None:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_REQUEST_BYTES:
            raise ApiError(413, "too_large", "The request is over the limit of 8 MiB.")
    if not content:
        return None
    try:
        body = json.loads(content.decode("utf-8-sig"))
        json.dumps(body, allow_nan=False, ensure_ascii=False).encode()  # it must be sent on
    except (ValueError, RecursionError) as error:
        raise ApiError(400, "invalid", f"The body is not JSON: {error}.") from None
    if not isinstance(body, dict):
        raise ApiError(400, "invalid", "The body must be a JSON object.")
    return body


async def _on_error(request: Request, error: Exception) -> Response:
    match error:
        case ApiError():
            return _refusal(error.status, error.code, error.message)
        case NotRunningError():
            return _refusal(503, "unavailable", str(error))
        case _:
            return _refusal(404, "not_found", "There is no such route, for that method.")


def _refusal(status: int, code: str, message: str) -> Response:
    return JSONResponse({"error": {"code": code, "message": message}}, status)
