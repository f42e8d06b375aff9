"""One HTTP exchange: on a connection of its own, with no cookies, redirects or retries."""

import functools
import json
import ssl
from collections.abc import Mapping
from urllib.parse import urlsplit

import httpx2
import trio
from attrs import frozen

from cognix.plugin import ConfigError, Json, OutcomeUnknown, ToolError

MAX_REPLY = 4 * 2**20

_TIMEOUT = httpx2.Timeout(25, connect=5)


@frozen
class Reply:
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    data: bytes
    complete: bool

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def value(self) -> Json:
        """The body as JSON, else as text. None if it is empty."""
        try:
            return json.loads(self.data, parse_constant=str) if self.data else None
        except (ValueError, RecursionError):
            if b"\0" in self.data[:1024]:
                return f"({len(self.data):,} bytes that are not text)"
        charset = self.headers.get("content-type", "").partition("charset=")[2].strip('" ')
        try:
            return self.data.decode(charset or "utf-8", errors="replace")
        except (LookupError, ValueError):
            return self.data.decode(errors="replace")


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


def check_url(url: str | None, where: str) -> str:
    """The address of an API, with no slash at its end."""
    try:
        parts = httpx2.URL(url or "")
    except httpx2.InvalidURL:
        parts = httpx2.URL()
    if parts.userinfo or parts.query or parts.fragment:
        raise ConfigError(f"{where} cannot hold a password or a query. A token goes in a file.")
    if parts.scheme not in ("http", "https") or not parts.host or (parts.port or 0) > 65535:
        raise ConfigError(f"{where} must be an address like http://127.0.0.1:3000/api/v1.")
    return str(parts).rstrip("/")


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
) -> Reply:
    """Raises `ToolError` if nothing was sent, and `OutcomeUnknown` if no whole reply came."""
    sent = {"Accept": "application/json, */*;q=0.5", "Accept-Encoding": "identity", **headers}
    if payload:
        sent["Content-Type"] = payload[0]
    data = bytearray()
    try:
        async with (
            client_for(url, trust) as client,
            client.stream(method, url, headers=sent, content=payload and payload[1]) as response,
        ):
            with trio.CancelScope() as reading:
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > limit:
                        reading.cancel()  # `break` would leave httpx2's inner generators open
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
        raise ToolError(f"{origin(url)} cannot be reached ({cause(error)}).") from None
    except httpx2.HTTPError as error:
        raise OutcomeUnknown(f"{origin(url)} gave no whole reply ({cause(error)}).") from None
    return Reply(response.status_code, dict(response.headers), bytes(data), len(data) <= limit)


def cause(error: BaseException) -> str:
    """Under trio, the words for a bad certificate are several errors down."""
    if isinstance(error, httpx2.TimeoutException):
        return "it took too long"
    inner: BaseException | None = error
    while inner and not str(inner):
        inner = inner.__cause__ or inner.__context__
    return str(inner).rstrip(".") if isinstance(inner, Exception) else type(error).__name__


@functools.cache
def _trust() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
