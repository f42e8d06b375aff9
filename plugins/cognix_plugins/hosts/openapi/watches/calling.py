"""How every watch calls its app: only class 0, and not while the app has asked for a rest."""

import contextlib
import email.utils
import math
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from urllib.parse import parse_qs
from weakref import WeakKeyDictionary

import trio
from attrs import frozen

from cognix.plugin import CredentialNeeded, JsonObject, Risk, ToolError

from ..api import Api
from ..calls.request import Catalog, Request
from ..calls.transport import Reply, Throttled
from ..intent import Intent
from ..spec.operations import Operation

_FIRST_REST, _LONGEST_GUESS, _LONGEST_REST = 60.0, 3600.0, 86_400.0
_CALL = re.compile(r"\b(?:GET|POST) /\S*?(?=[.,:]?(?:\s|$))")
_APPS_WORDS = re.compile(r"(answered the request with (?:[1-5]\d\d)\.)(.*)", re.DOTALL)


@frozen
class _Rest:
    until: float = -math.inf
    guess: float = _FIRST_REST
    """How long the next is, if the app does not say."""


_rests: WeakKeyDictionary[Api, _Rest] = WeakKeyDictionary()


def request_of(api: Api, fields: JsonObject) -> Request:
    """With no `body` it is a GET, unless the path is only that of a POST, as a tool's is."""
    path, _, search = fields["path"].partition("?")
    query = {
        name: values if len(values) > 1 else values[0]
        for name, values in parse_qs(search, keep_blank_values=True).items()
    }
    get, post = (operation_at(api.catalog, method, path) for method in ("GET", "POST"))
    is_post = post and (not get or post.path.count("{") < get.path.count("{"))
    body = fields.get("body", {} if post and is_post and post.body else None)
    method = "POST" if is_post or "body" in fields else "GET"
    return prepare(api, {"method": method, "path": path, "query": query, "body": body})


def operation_at(catalog: Catalog, method: str, path: str) -> Operation | None:
    with contextlib.suppress(ToolError):  # an MCP host has advice for a wrong method
        return catalog.operation(method, path)
    return None


def prepare(api: Api, call: JsonObject) -> Request:
    [request] = api.prepare(Intent(call))
    if request.risk is not Risk.READ:
        raise ToolError(
            f"{request.operation} is not classed as a read, and a watch only reads. "
            "Watch another operation."
        )
    return request


async def send(api: Api, request: Request, *, patience: float = 0) -> Reply:
    """A 429 rests every watch of the app. One of up to `patience` seconds is waited out, once."""
    if (left := rest_left(api)) > 0:
        raise _resting(left)
    try:
        reply = await api.send(request)
    except Throttled as error:
        guess = _rests.get(api, _Rest()).guess
        seconds = _asked_for(error.headers) or guess
        _rests[api] = _Rest(trio.current_time() + seconds, min(2 * guess, _LONGEST_GUESS))
        if seconds > patience:
            raise _resting(seconds) from None
        await trio.sleep_until(_rests[api].until)
        return await send(api, request)
    if rest_left(api) <= 0:
        _rests.pop(api, None)
    return reply


def rest_left(api: Api) -> float:
    return _rests.get(api, _Rest()).until - trio.current_time()


def _asked_for(headers: Mapping[str, str]) -> float | None:
    said = headers.get("retry-after", "").strip()
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        if said.isdecimal():
            return min(max(int(said), 1), _LONGEST_REST)
        wait = email.utils.parsedate_to_datetime(said) - datetime.now(UTC)
        return min(max(wait.total_seconds(), 1), _LONGEST_REST)
    return None


def _resting(seconds: float) -> ToolError:
    minutes = math.ceil(seconds / 60)
    wait = f"{minutes} minutes" if minutes > 1 else "up to a minute"
    return ToolError(f"The app asked for fewer requests (429), so it is left alone for {wait}.")


@contextlib.contextmanager
def in_plain_words(fields: JsonObject) -> Iterator[None]:
    """Why a source cannot be read goes into a notice, so it loses its paths."""
    try:
        yield
    except ToolError as error:
        said = _CALL.sub("the request", str(error).partition(' api_search "')[0])
        said = _APPS_WORDS.sub(lambda it: it[1] + re.sub(r"[^\s\"']*/[^\s\"']*", "…", it[2]), said)
        if not isinstance(error, CredentialNeeded):  # which names the token's file
            said = re.sub(rf"(?<!\S){re.escape(fields['path'].partition('?')[0])}\S*", "it", said)
        raise ToolError(said[:1].upper() + said[1:]) from None
