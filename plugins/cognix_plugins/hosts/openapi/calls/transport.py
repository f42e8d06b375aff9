"""One HTTP exchange: on a connection of its own, with no cookies, redirects or retries."""

import email.message
import functools
import json
import logging
import re
import ssl
import zlib
from collections.abc import Mapping
from typing import Literal
from urllib.parse import quote, urlencode, urlsplit

import httpx2
import trio
from attrs import frozen

from cognix.plugin import ConfigError, Json, OutcomeUnknown, ToolError

from ..tables import check_url
from .auth import Credential

MAX_REPLY = 4 * 2**20
MAX_DOWNLOAD = 20 * 2**20

_TEXT = re.compile("json|text|xml|yaml", re.IGNORECASE)
_MAX_DEPTH = 100
_TIMEOUT = httpx2.Timeout(25, connect=5)

logging.getLogger("httpx2").setLevel(logging.WARNING)  # it logs each URL, and so a key in a query


class Throttled(ToolError):
    """A 429, whose headers may say how long to wait."""

    def __init__(self, message: str, headers: Mapping[str, str]) -> None:
        super().__init__(message)
        self.headers = headers


@frozen(slots=False)
class Reply:
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    data: bytes
    complete: bool

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_json(self) -> bool:
        return self._parsed[0] == "json"

    @property
    def is_binary(self) -> bool:
        return self._parsed[0] == "binary"

    def value(self) -> Json:
        """The body as JSON, else as text, else in a few words. None if it is empty."""
        return self._parsed[1]

    @functools.cached_property
    def _parsed(self) -> tuple[Literal["json", "text", "binary"], Json]:
        message = email.message.Message()
        message["content-type"] = self.headers.get("content-type", "")
        charset = message.get_content_charset("utf-8")
        try:
            text = self.data.decode(charset, "strict" if self.complete else "replace")
        except (LookupError, ValueError):
            return "binary", f"({len(self.data):,} bytes that are not {charset[:40]} text)"
        if "\0" in text:
            return "binary", f"({len(self.data):,} bytes that are not text)"
        try:
            value = json.loads(text.removeprefix("\ufeff"), parse_constant=str)
        except (ValueError, RecursionError):
            return "text", text or None
        return ("text", text) if _is_too_deep(value) else ("json", value)


def _is_too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(_MAX_DEPTH):
        inner = (
            it.values() if isinstance(it, dict) else it
            for it in level
            if isinstance(it, dict | list)
        )
        if not (level := [child for children in inner for child in children]):
            return False
    return True


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


def normal_url(url: str | None, where: str) -> str:
    """The address of an API as it is sent and stored. Raises `ConfigError`."""
    try:
        return str(httpx2.URL(check_url(url, where))).rstrip("/")
    except httpx2.InvalidURL as error:
        raise ConfigError(f"{where} is not a usable address: {error}") from None


def client_for(url: str, trust: ssl.SSLContext | None = None) -> httpx2.AsyncClient:
    local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")  # never through a proxy
    return httpx2.AsyncClient(verify=trust or _trust(), timeout=_TIMEOUT, trust_env=not local)


async def exchange(
    method: str,
    url: str,
    headers: Mapping[str, str],
    payload: tuple[str, bytes] | None = None,
    limit: int = MAX_REPLY,
    *,
    trust: ssl.SSLContext | None = None,
    credential: Credential | None = None,
) -> Reply:
    """Raises `ToolError` if nothing was sent, and `OutcomeUnknown` if no whole reply came."""
    sent = httpx2.Headers({"Accept": "application/json, */*;q=0.5", "Accept-Encoding": "identity"})
    sent.update(headers)
    if payload:
        sent["Content-Type"] = payload[0]
    if credential:
        url = _sign(url, sent, credential)
    data, trust = bytearray(), trust or await _trust_for(url)
    try:
        async with (
            client_for(url, trust) as client,
            client.stream(method, url, headers=sent, content=payload and payload[1]) as response,
        ):
            if not _TEXT.search(response.headers.get("content-type", "json")):
                limit = max(limit, MAX_DOWNLOAD)
            with trio.CancelScope() as reading:
                async for chunk in response.aiter_raw():
                    data += chunk
                    if len(data) > limit:
                        reading.cancel()  # `break` would leave httpx2's inner generators open
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
        raise ToolError(f"{origin(url)} cannot be reached ({cause(error)}).") from None
    except httpx2.HTTPError as error:
        raise OutcomeUnknown(f"{origin(url)} gave no whole reply ({cause(error)}).") from None
    body = _inflated(bytes(data), response.headers.get("content-encoding", ""), limit)
    if body is None:
        raise OutcomeUnknown(
            f"{origin(url)} compressed its reply, though asked not to, and not as plain gzip."
        )
    complete = max(len(data), len(body)) <= limit
    return Reply(response.status_code, dict(response.headers), body, complete)


def _sign(url: str, headers: httpx2.Headers, credential: Credential) -> str:
    """Adds the credential to `headers`, and gives the URL to call."""
    for name, value in credential.headers.items():
        has_others = name == "Cookie" and name in headers
        headers[name] = f"{value}; {headers[name]}" if has_others else value
    if not credential.query:
        return url
    return url + ("&" if "?" in url else "?") + urlencode(credential.query, quote_via=quote)


def _inflated(data: bytes, coding: str, limit: int) -> bytes | None:
    """At most a byte over `limit`, however far it would inflate. None if it cannot be read."""
    if not data or coding.strip().lower() in ("", "identity"):
        return data
    if coding.strip().lower() not in ("gzip", "x-gzip", "deflate"):
        return None
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, limit + 1)  # either header
    except zlib.error:
        return None


def cause(error: BaseException) -> str:
    """Under trio, the words for a bad certificate are several errors down."""
    if isinstance(error, httpx2.TimeoutException):
        return "it took too long"
    inner: BaseException | None = error
    while inner and not str(inner):
        inner = inner.__cause__ or inner.__context__
    return str(inner).rstrip(".") if isinstance(inner, Exception) else type(error).__name__


async def _trust_for(url: str) -> ssl.SSLContext:
    """Reading the certificates takes 50 ms, and plain HTTP needs none."""
    if url.lower().startswith("http://"):
        return _no_trust()
    return await trio.to_thread.run_sync(_trust)


@functools.cache
def _no_trust() -> ssl.SSLContext:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@functools.cache
def _trust() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
