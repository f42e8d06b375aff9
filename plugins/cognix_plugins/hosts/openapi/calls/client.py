"""Sends requests to the app, and tells a change that failed from one that may have happened."""

from pathlib import Path
from urllib.parse import urlsplit

from attrs import frozen

from cognix.plugin import (
    ConfigError,
    CredentialNeeded,
    HostConfig,
    OutcomeUnknown,
    Refused,
    ToolError,
    off_the_loop,
)

from ..classes.rules import fold
from .auth import credential
from .headers import cookies
from .replies import excerpt
from .request import Request
from .transport import Reply, Throttled, exchange

_MAY_FOLLOW_SUCCESS = (302, 303)


class Forbidden(ToolError):
    """A 403, which some apps give for a token that is sent in the wrong way."""


@frozen
class Client:
    url: str
    config: HostConfig
    scheme: str

    async def send(self, request: Request, *, missing_ok: bool = False) -> Reply:
        """A reply that says yes, or with `missing_ok` one that says there is no such thing."""
        try:
            return await self._send(request, missing_ok)
        except OutcomeUnknown as error:
            if request.method == "GET" and not request.risk:
                raise ToolError(str(error)) from None
            raise

    async def _send(self, request: Request, missing_ok: bool) -> Reply:
        try:
            signed = credential(self.config.token_file, self.scheme)
        except ConfigError as error:
            raise CredentialNeeded(str(error), self._files) from None
        self._refuse_own_key(request)
        url, headers = self.url + request.target, request.sent_headers
        reply = await exchange(request.method, url, headers, request.payload, credential=signed)
        await off_the_loop(len(reply.data), reply.value)  # which it keeps
        if reply.ok or (missing_ok and reply.status in (404, 410)):
            return reply
        if reply.status == 304 and request.unless:
            return reply
        if reply.status == 401 or (reply.status == 403 and self.config.token_file and not signed):
            raise CredentialNeeded(self._how_to_sign_in(), self._files)
        if reply.status < 400:
            place = urlsplit(reply.headers.get("location", "")).path[:200]
            detail = f"It points to {place!r}, and redirects are never followed."
        else:
            detail = excerpt(reply)
        unsure = reply.status >= 500 or reply.status in _MAY_FOLLOW_SUCCESS
        failure = OutcomeUnknown if unsure else Forbidden if reply.status == 403 else ToolError
        said = f"The app answered {request} with {reply.status}. {detail}".strip()
        raise Throttled(said, reply.headers) if reply.status == 429 else failure(said)

    def _refuse_own_key(self, request: Request) -> None:
        """The config may sign in under a name that the spec takes for an ordinary parameter."""
        kind, _, key = self.scheme.lower().partition(":")
        in_cookies = cookies(request.headers, request.operation)
        given = {
            "query": [name.partition("[")[0] for name, _ in request.pairs],
            "cookie": [name for name, _ in in_cookies],
            "header": list(request.headers),
        }
        if fold(key) in map(fold, given.get(kind, ())):
            raise Refused(f"`{key}` says who is calling, and only Cognix sets that.")

    @property
    def place(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def _files(self) -> list[Path]:
        return [self.config.token_file] if self.config.token_file else []

    def _how_to_sign_in(self) -> str:
        what = "user:password" if self.scheme.lower() == "basic" else "token"
        config = self.config
        key = f"token_file under [{config.table}] in config.toml"
        where = config.token_file or f"a file, and name it as {key}"
        return (
            f"The host `{config.name}` at {self.url} wants a sign-in. "
            f"Save a valid {what} in {where}."
        )
