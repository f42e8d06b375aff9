"""Sends requests to the daemon, and tells a change that failed from one that may have happened."""

import contextlib
import functools
import json
import ssl
from collections.abc import AsyncIterator
from importlib import metadata
from urllib.parse import quote, urlencode

import httpx2
import trio
from attrs import frozen

from cognix.plugin import (
    ConfigError,
    CredentialNeeded,
    Json,
    JsonObject,
    OutcomeUnknown,
    ToolError,
    redact,
)

from ..openapi.calls.transport import Reply, Throttled, cause, client_for, exchange
from .address import Address

EXTENSION_API = "/api/ext/v1"
PROTOCOL = 1
"""The daemon raises its own when a route or a field changes its meaning, and then answers 426."""

_SILENCE = httpx2.Timeout(60, connect=5)
"""The feed has a heartbeat every 25 seconds, so this is two missed."""
_ANNOUNCE_SECONDS = 2


class NotFound(ToolError):
    """The daemon has no such thing, or no such route."""


@frozen
class Daemon:
    address: Address

    async def get(self, path: str, **query: str | int) -> Json:
        """The JSON of a read. Raises only `ToolError`."""
        reply = await self.send("GET", f"{path}?{urlencode(query)}" if query else path)
        if not isinstance(value := reply.value(), dict | list):
            fault = "is not JSON" if reply.complete else "is too large"
            raise ToolError(f"PiCode's answer to GET {path} {fault}.")
        return value

    async def send(self, method: str, target: str, body: Json = None) -> Reply:
        """A reply that says yes. Raises `ToolError` if nothing changed, else `OutcomeUnknown`."""
        payload = None if body is None else ("application/json", json.dumps(body).encode())
        try:
            url, headers = self._url(target), self._headers(target)
            reply = await exchange(method, url, headers, payload, trust=self._trust())
            if reply.status == 401 and (rotated := self._headers(target)) != headers:
                reply = await exchange(method, url, rotated, payload, trust=self._trust())
            self._check(f"{method} {target}", reply)
        except OutcomeUnknown as error:
            if method == "GET":
                raise ToolError(str(error)) from None
            raise
        return reply

    async def announce(self, title: str) -> None:
        """Put a change in the daemon's feed under Cognix's name. Only an extension can."""
        event = {"name": "action", "data": {"title": redact(title), "by": "Cognix"}}
        with contextlib.suppress(ToolError, OutcomeUnknown), trio.move_on_after(_ANNOUNCE_SECONDS):
            await self.send("POST", f"{EXTENSION_API}/events", event)

    async def events(self, after: int, frames: trio.MemorySendChannel[tuple[str, Json]]) -> None:
        """Pass on each frame of the change feed, until that fails with a `ToolError`."""
        try:
            async with self._stream("/api/events", {"Last-Event-ID": str(after)}) as response:
                async for frame in httpx2.EventSource(response, max_event_size=None):
                    with contextlib.suppress(
                        ValueError, RecursionError
                    ):  # such as the opening `retry:`
                        frames.send_nowait((frame.event, json.loads(frame.data)))
        except httpx2.HTTPError as error:
            raise ToolError(f"PiCode's change feed cannot be read ({cause(error)}).") from None
        raise ToolError("PiCode ended its change feed.")

    @contextlib.asynccontextmanager
    async def _stream(self, path: str, more: dict[str, str]) -> AsyncIterator[httpx2.Response]:
        url, headers = self._url(path), self._headers(path) | more
        async with (
            client_for(url, self._trust()) as client,
            client.stream("GET", url, headers=headers, timeout=_SILENCE) as response,
        ):
            if not response.is_success:
                try:
                    reply = Reply(response.status_code, {}, await response.aread(), complete=True)
                    self._check(f"GET {path}", reply)
                except OutcomeUnknown as error:
                    raise ToolError(str(error)) from None
            yield response

    def _url(self, target: str) -> str:
        if not (url := self.address.url):
            raise ToolError(
                f"PiCode is not running: there is no server.json in {self.address.folder}. "
                "Start it, or set PICODE_DATA, or "
                f"[{self.address.config.table}] url in config.toml."
            )
        return url + target

    def _headers(self, target: str) -> dict[str, str]:
        headers = {
            "User-Agent": "cognix",  # a browser's name would be given a session
            "X-PiCode-Client": _client(),
        }
        if target.startswith(EXTENSION_API):
            if not (token := self.address.extension_token()):
                raise ToolError("PiCode shows that only to Cognix's extension, which is not on.")
            return headers | {"X-PiCode-Extension-Token": token}
        try:
            token = self.address.owner_token()
        except ConfigError as error:
            raise CredentialNeeded(str(error), [self.address.token_file]) from None
        return headers | ({"Authorization": f"Bearer {token}"} if token else {})

    def _trust(self) -> ssl.SSLContext:
        return _trust(self.address.certificate(), anywhere=bool(self.address.config.url))

    def _check(self, call: str, reply: Reply) -> None:
        if reply.ok and (call.startswith("GET ") or _is_its_own(reply)):
            return
        if reply.ok:
            raise OutcomeUnknown(
                f"The answer to {call} is not PiCode's, which is JSON. A sign-in page or a proxy "
                "may be in the way, or this PiCode has no such route."
            )
        if reply.status == 401 and EXTENSION_API not in call:
            file, name = self.address.token_file, self.address.config.name
            wants = f"PiCode, the host `{name}`, wants its token."
            raise CredentialNeeded(f"{wants} Save a valid one in {file}.", [file])
        if reply.status == 426:
            raise ToolError(
                f"PiCode no longer serves API protocol {PROTOCOL}, which this Cognix speaks, so "
                "nothing was done. Update Cognix, then run `cognix service stop`."
            )
        value = reply.value()
        said = str(redact(value.get("error", "") if isinstance(value, dict) else value or ""))
        message = f"PiCode answered {call} with {reply.status}. {said[:500]}".strip()
        if reply.status >= 500 and reply.status != 503:  # 503 is for a missing CLI or tmux
            raise OutcomeUnknown(message)
        if reply.status == 429:
            raise Throttled(message, reply.headers)
        raise NotFound(message) if reply.status == 404 else ToolError(message)


@functools.cache
def _client() -> str:
    return f"cognix/{metadata.version('cognix-copilot')}; protocol={PROTOCOL}"


def _is_its_own(reply: Reply) -> bool:
    """The daemon answers a change with JSON, or with 204 and nothing."""
    if not reply.complete:
        return reply.data.startswith((b"{", b"["))
    return reply.status == 204 or isinstance(reply.value(), dict | list)


def path_to(*segments: str) -> str:
    """A path under /api, from ids that the daemon or a brain gave."""
    return "/".join(["/api", *(quote(segment, safe="") for segment in segments)])


def call(method: str, path: str, body: JsonObject | None = None) -> JsonObject:
    """A request, as `api_call` takes it."""
    return {"method": method, "path": path, "body": body}


@functools.lru_cache(maxsize=1)
def _trust(certificate: str, *, anywhere: bool) -> ssl.SSLContext:
    """The daemon's certificate and, for an address that the owner gave, the usual authorities."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # mkcert's leaf comes with no issuer
    if anywhere:
        context.load_default_certs()
    with contextlib.suppress(ssl.SSLError, TypeError, ValueError):  # the handshake will say so
        context.load_verify_locations(cadata=certificate)
    return context
