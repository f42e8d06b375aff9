"""Requests and events over HTTP."""

import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import anyio
import anyio.to_thread

from cognix._home.folders import Home
from cognix._model.files import File

from ._discovery import find_service, read_address, start_service
from ._errors import not_running
from ._exchange import Address, Answer, Exchange, NotSentError
from ._records import Event, as_record

if TYPE_CHECKING:
    import httpx2


class Client:
    """Calls a home's service for one surface, at whichever port and token it has at the moment.

    Make one with `connect`.
    """

    def __init__(
        self, home: Home, headers: Mapping[str, str], stack: AsyncExitStack, *, start: bool
    ) -> None:
        self._home = home
        self._headers = headers
        self._stack = stack
        self._start = start
        self._http: httpx2.AsyncClient | None = None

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
        body, headers = _encoded(json)
        return (await self._exchange(method, path, params, body, headers)).content

    async def upload(self, name: str, data: bytes) -> File:
        """Store a file, whose id a message can then name among its `files`."""
        return as_record(
            File, (await self._exchange("POST", "/files", {"name": name}, data)).content
        )

    async def download(self, file_id: str) -> bytes:
        return (await self._exchange("GET", f"/files/{quote(file_id, safe='')}/content")).body

    async def copy(self, path: str, write: Callable[[str], object], **params: str | int) -> None:
        """Pass the text of a GET, such as `/export`, to `write`, a piece at a time."""
        from . import _streams

        await _streams.copy(self._streaming(), await self._locate(), path, params, write)

    def events(self, after: int) -> AsyncGenerator[Event, None]:
        """Every event after a cursor from `GET /thread`, for as long as you iterate.

        If the service goes away this yields `connection.lost`, waits for it without starting it,
        yields `connection.restored` and goes on with no gap. On `reset`, read the thread again.
        To leave early, wrap the iterator in `contextlib.aclosing`.
        """
        from . import _streams

        return _streams.events(self._streaming(), self._home, after)

    def _streaming(self) -> "httpx2.AsyncClient":
        """Made at the first stream, so that a command that needs none does not import it."""
        from . import _streams

        if self._http is None:
            self._http = _streams.open_http(self._headers)
            self._stack.push_async_callback(self._http.aclose)
        return self._http

    async def _exchange(
        self,
        method: str,
        path: str,
        params: Mapping[str, str | int] | None = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        async def send(address: Address) -> Answer:
            exchange, sent = Exchange(address), {**self._headers, **(headers or {})}
            try:
                return await anyio.to_thread.run_sync(
                    partial(exchange.run, method, path, params=params, headers=sent, body=body),
                    abandon_on_cancel=True,
                    # Waiting requests must not take the threads that their answers may need.
                    limiter=anyio.CapacityLimiter(1),
                )
            finally:
                exchange.give_up()

        with suppress(NotSentError):
            if address := read_address(self._home):
                return await send(address)
        return await send(await self._locate())

    async def _locate(self) -> Address:
        locate = start_service if self._start else find_service
        address = await anyio.to_thread.run_sync(locate, self._home, abandon_on_cancel=True)
        if address is None:
            raise not_running()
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
    headers = {"X-Cognix-Surface": surface, "X-Cognix-Attended": json.dumps(attended)}
    async with AsyncExitStack() as stack:
        folders = Home.locate() if home is None else Home.at(home)
        client = Client(folders, headers, stack, start=start)
        await client._locate()
        yield client


def _encoded(value: object) -> tuple[bytes | None, dict[str, str]]:
    if value is None:
        return None, {}
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.encode(), {"Content-Type": "application/json"}
