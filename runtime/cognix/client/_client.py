"""Requests and events over HTTP."""

import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import anyio
import anyio.to_thread
import httpx2

from cognix._home.folders import Home
from cognix._model.files import File

from ._discovery import NO_TLS, Address, find_service, read_address, start_service
from ._errors import ApiError, NotRunningError
from ._records import Event, as_record

_RECONNECT_SECONDS = 0.25


class Client:
    """Calls a home's service for one surface, at whichever port and token it has at the moment.

    Make one with `connect`.
    """

    def __init__(self, http: httpx2.AsyncClient, home: Home, *, start: bool) -> None:
        self._http = http
        self._home = home
        self._start = start

    @property
    def data_dir(self) -> Path:
        """The home's data folder, where a surface may keep files of its own."""
        return self._home.data_dir

    async def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int] | None = None,
        json: object = None,
    ) -> Any:
        """Call a route such as `/thread`, and return its JSON, or its text if it is not JSON.

        Raises `ApiError` or `NotRunningError`. A request that may have arrived is never sent
        again, and there is no time limit: a confirmed action takes as long as it takes.
        """
        response = await self._exchange(method, path, params=params, json=json)
        is_json = response.headers.get("content-type", "").startswith("application/json")
        return response.json() if is_json else response.text

    async def upload(self, name: str, data: bytes) -> File:
        """Store a file, whose id a message can then name among its `files`."""
        response = await self._exchange("POST", "/files", params={"name": name}, content=data)
        return as_record(File, response.json())

    async def download(self, file_id: str) -> bytes:
        return (await self._exchange("GET", f"/files/{quote(file_id, safe='')}/content")).content

    async def copy(self, path: str, write: Callable[[str], object], **params: str | int) -> None:
        """Pass the text of a GET, such as `/export`, to `write`, a piece at a time."""
        address = await self._locate()
        try:
            async with self._http.stream(
                "GET", address.route(path), params=params, headers=address.headers
            ) as response:
                if not response.is_success:
                    await response.aread()
                    raise _refusal(response)
                async for piece in response.aiter_text():
                    write(piece)
        except httpx2.TransportError as error:
            raise NotRunningError("The service went away before it had answered.") from error

    async def _exchange(self, method: str, path: str, **parts: Any) -> httpx2.Response:
        try:
            try:
                response = await self._send(read_address(self._home), method, path, parts)
            except (NotRunningError, httpx2.ConnectError):
                response = await self._send(await self._locate(), method, path, parts)
        except httpx2.TransportError as error:
            raise NotRunningError("The service went away before it answered.") from error
        if not response.is_success:
            raise _refusal(response)
        return response

    async def events(self, after: int) -> AsyncGenerator[Event, None]:
        """Every event after a cursor from `GET /thread`, for as long as you iterate.

        If the service goes away this yields `connection.lost`, waits for it without starting it,
        yields `connection.restored` and goes on with no gap. On `reset`, read the thread again.
        To leave early, wrap the iterator in `contextlib.aclosing`.
        """
        connected = True
        while True:
            with suppress(NotRunningError, httpx2.TransportError):
                async with self._open_events(after) as stream:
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
        self, after: int
    ) -> AsyncIterator[AsyncIterator[httpx2.ServerSentEvent]]:
        if (address := read_address(self._home)) is None:
            raise _not_running()
        async with self._http.stream(
            "GET", address.route("/events"), params={"after": after}, headers=address.headers
        ) as response:
            if response.status_code == 401 or response.is_server_error:
                raise _not_running()
            if not response.is_success:
                await response.aread()
                raise _refusal(response)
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

    async def _send(
        self,
        address: Address | None,
        method: str,
        path: str,
        parts: Mapping[str, Any],
    ) -> httpx2.Response:
        if address is None:
            raise _not_running()
        return await self._http.request(
            method, address.route(path), headers=address.headers, **parts
        )

    async def _locate(self) -> Address:
        locate = start_service if self._start else find_service
        address = await anyio.to_thread.run_sync(locate, self._home, abandon_on_cancel=True)
        if address is None:
            raise _not_running()
        return address


@asynccontextmanager
async def connect(
    *,
    surface: str = "api",
    start: bool = False,
    attended: bool = True,
    home: str | os.PathLike[str] | None = None,
) -> AsyncIterator[Client]:
    """A client for the owner's service, or for the one in the folder `home`.

    `surface` is the name that the activity log shows, and decides which cards may be confirmed.
    With `start`, connecting and each request start the service if none runs, and it outlives
    the client. Without, they raise `NotRunningError`. A script that runs while nobody is there is
    not `attended`, so that it is not taken for the owner coming back.
    """
    async with httpx2.AsyncClient(
        headers={"X-Cognix-Surface": surface, "X-Cognix-Attended": json.dumps(attended)},
        timeout=httpx2.Timeout(None, connect=5),
        # On a fresh connection a failure to connect proves that nothing was sent.
        limits=httpx2.Limits(max_keepalive_connections=0),
        verify=NO_TLS,
        trust_env=False,
    ) as http:
        client = Client(http, Home.locate() if home is None else Home.at(home), start=start)
        await client._locate()
        yield client


def _not_running() -> NotRunningError:
    return NotRunningError("The service is not running. Start it with `cognix` or `cognix serve`.")


def _refusal(response: httpx2.Response) -> ApiError:
    status = response.status_code
    try:
        error = response.json()["error"]
        return ApiError(status, error["code"], error["message"])
    except (ValueError, LookupError, TypeError):
        return ApiError(status, "http_error", f"The service answered with status {status}.")
