"""Answers that are read as they come: the events, and long texts."""

import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress

import anyio
import httpx2

from cognix._home.folders import Home

from ._discovery import read_address
from ._errors import NotRunningError, not_running, refusal
from ._exchange import CONNECT_SECONDS, Address
from ._records import Event

_RECONNECT_SECONDS = 0.25
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Trusts nobody. The service speaks plain HTTP, so loading certificates would be wasted time."""


def open_http(headers: Mapping[str, str]) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        headers=headers,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_keepalive_connections=0),
        verify=_NO_TLS,
        trust_env=False,
    )


async def copy(
    http: httpx2.AsyncClient,
    address: Address,
    path: str,
    params: Mapping[str, str | int],
    write: Callable[[str], object],
) -> None:
    try:
        async with http.stream(
            "GET", address.route(path), params=params, headers=address.headers
        ) as response:
            if not response.is_success:
                raise refusal(response.status_code, await response.aread())
            async for piece in response.aiter_text():
                write(piece)
    except httpx2.TransportError as error:
        raise NotRunningError("The service went away before it had answered.") from error


async def events(http: httpx2.AsyncClient, home: Home, after: int) -> AsyncGenerator[Event, None]:
    connected = True
    while True:
        with suppress(NotRunningError, httpx2.TransportError):
            async with _open_events(http, home, after) as stream:
                if not connected:
                    connected = True
                    yield Event("connection.restored", {}, after)
                last_id = ""
                async for sent in stream:
                    if not sent.data:
                        continue
                    data = json.loads(sent.data)
                    if sent.event == "reset":
                        after = data["cursor"]
                    elif sent.id != last_id:  # an event with no id repeats the one before
                        after = int(sent.id)
                    last_id = sent.id
                    yield Event(sent.event, data, after)
        if connected:
            connected = False
            yield Event("connection.lost", {}, after)
        await anyio.sleep(_RECONNECT_SECONDS)


@asynccontextmanager
async def _open_events(
    http: httpx2.AsyncClient, home: Home, after: int
) -> AsyncIterator[AsyncIterator[httpx2.ServerSentEvent]]:
    if (address := read_address(home)) is None:
        raise not_running()
    async with http.stream(
        "GET", address.route("/events"), params={"after": after}, headers=address.headers
    ) as response:
        if response.status_code == 401 or response.is_server_error:
            raise not_running()
        if not response.is_success:
            raise refusal(response.status_code, await response.aread())
        stream = aiter(httpx2.EventSource(response, max_event_size=None))
        try:
            yield stream
        finally:
            # Closing httpx2's outer generator abandons its inner ones, which trio warns of.
            # Reading on from a closed connection unwinds them all.
            with anyio.CancelScope(shield=True), suppress(httpx2.TransportError):
                await response.aclose()
                async for _ in stream:
                    pass
