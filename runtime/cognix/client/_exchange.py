"""One request to the service, and its whole answer.

It is made with the standard library, since importing an async HTTP client would take a third of
a short command's time. Each has a fresh connection, so a failure to connect proves that nothing
was sent.
"""

import json
import socket
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from attrs import field, frozen

from ._errors import NotRunningError, refusal

CONNECT_SECONDS = 5
_BASE = "/api/copilot"
_ALLOWED_IN_A_TARGET = "%/?:@!$&'()*+,;="


class NotSentError(NotRunningError):
    """Nothing listens at the address."""


@frozen
class Address:
    """What a service publishes in `service.json`."""

    url: str
    token: str = field(repr=False)
    pid: int

    def route(self, path: str) -> str:
        return f"{self.url}{_BASE}{path}"

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}


@frozen
class Answer:
    body: bytes
    is_json: bool

    @property
    def content(self) -> Any:
        return json.loads(self.body) if self.is_json else self.body.decode(errors="replace")


class Exchange:
    """A request that one thread makes, and that another can give up."""

    def __init__(self, address: Address, timeout: float | None = None) -> None:
        self._address = address
        self._timeout = timeout
        self._connection = HTTPConnection(urlsplit(address.url).netloc, timeout=CONNECT_SECONDS)
        self._is_given_up = False

    def run(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
    ) -> Answer:
        """Blocks. Raises `ApiError` or `NotRunningError`."""
        with closing(self._connection) as connection:
            try:
                connection.connect()
            except OSError as error:
                raise NotSentError("The service went away before it answered.") from error
            if self._is_given_up:
                raise NotSentError("The request was given up.")
            try:
                connection.sock.settimeout(self._timeout)
                with suppress(ConnectionError):  # it may have refused a large body unread
                    sent = {**self._address.headers, **(headers or {})}
                    connection.request(method, _target(path, params or {}), body, sent)
                with connection.getresponse() as response:
                    content = response.read()
            except (OSError, HTTPException) as error:
                raise NotRunningError("The service went away before it answered.") from error
        if response.status >= 300:
            raise refusal(response.status, content)
        return Answer(content, response.headers.get_content_type() == "application/json")

    def give_up(self) -> None:
        self._is_given_up = True
        if connected := self._connection.sock:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)


def _target(path: str, params: Mapping[str, str | int]) -> str:
    target = quote(_BASE + path, _ALLOWED_IN_A_TARGET)
    words = {name: json.dumps(it) if isinstance(it, bool) else it for name, it in params.items()}
    return f"{target}{'&' if '?' in target else '?'}{urlencode(words)}" if words else target
