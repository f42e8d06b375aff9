"""A server at an address as a transport, signed in by a token file or by the SDK's OAuth flow.

The SDK follows no redirect to another origin, and keeps OAuth tokens by the server's exact address.
"""

import contextlib
import math
from collections.abc import AsyncIterator, Generator
from pathlib import Path
from typing import Any

import httpx2
import trio
from mcp.client import oauth
from mcp.client.streamable_http import streamable_http_client

from cognix.plugin import ConfigError, CredentialNeeded, HostConfig, register_secret

from ..openapi.calls.auth import credential
from ..openapi.calls.transport import client_for
from ..openapi.tables import option
from .files import Files
from .stdio import MAX_MESSAGE

_TIMEOUT = httpx2.Timeout(25, connect=5, read=None)
"""A stream may be silent for long. Each request has a deadline of its own."""


@contextlib.asynccontextmanager
async def streams(config: HostConfig, *, may_sign_in: bool = False) -> AsyncIterator[Any]:
    """With `may_sign_in`, a server that wants a sign-in gets the owner's browser."""
    assert config.url
    async with client_for(config.url) as http:
        http.auth = _TokenFile(config) if config.token_file else _oauth(config, may_sign_in)
        http.timeout = _TIMEOUT
        http.headers["Accept-Encoding"] = "identity"
        http.event_hooks["response"].append(_bound)
        async with streamable_http_client(
            config.url,
            http_client=http,
            max_sse_event_size=MAX_MESSAGE,
            keep_open_on_network_error=True,
        ) as pair:
            yield pair


def sign_in_needed(config: HostConfig) -> CredentialNeeded:
    wants = f"The host `{config.name}` at {config.url} wants a sign-in."
    if file := config.token_file:
        return CredentialNeeded(f"{wants} Save a valid token in {file}.", [file])
    return CredentialNeeded(
        f"{wants} Run `cognix connect{option('--name', config)} --mcp {config.url}`.",
        [*_tokens_folder(config).glob("*")],
    )


class _TokenFile(httpx2.Auth):
    def __init__(self, config: HostConfig) -> None:
        self._config = config

    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response]:
        try:
            signed = credential(self._config.token_file, self._config.auth or "bearer")
        except ConfigError as error:
            raise oauth.OAuthError(str(error)) from None
        if signed:
            request.headers.update(signed.headers)
        response = yield request
        if response.status_code == 401 or (response.status_code == 403 and not signed):
            raise oauth.AuthorizationRequiredError


class _Tokens(oauth.FileOAuthStore):
    """Every token that passes through it becomes a known secret."""

    async def get(self, key: oauth.StoreKey) -> str | None:
        return _registered(key, await super().get(key))

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        return await super().compare_and_set(key, expected, _registered(key, value), ttl)


def _registered(key: oauth.StoreKey, value: str | None) -> str | None:
    with contextlib.suppress(ValueError):  # the SDK ignores such a value too
        if key.kind == "tokens" and (
            it := oauth.StoredTokens.model_validate_json(value or "").tokens
        ):
            for secret in it.access_token, it.refresh_token, it.client and it.client.client_secret:
                register_secret(str(secret or ""))
    return value


def _oauth(config: HostConfig, may_sign_in: bool) -> httpx2.Auth:
    url = str(config.url)
    app = oauth.OAuthApp(
        "Cognix",
        store=_Tokens(_tokens_folder(config), encryption_key=None),
        authorization_handler=oauth.authorize_in_browser if may_sign_in else None,
        http_client_factory=lambda: client_for(url),
    )
    return app.auth(url, user_id="owner")


def _tokens_folder(config: HostConfig) -> Path:
    return Files(config).folder / "oauth"


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream, self._chunks, self._left = stream, aiter(stream), MAX_MESSAGE

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        chunk = await anext(self._chunks)
        self._left -= len(chunk)
        if self._left < 0:
            with trio.CancelScope(deadline=-math.inf):  # which closes httpx2's inner generators
                async for _ in self._chunks:
                    pass
            raise httpx2.ReadError(f"it sent over {MAX_MESSAGE >> 20} MiB")
        return chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _bound(response: httpx2.Response) -> None:
    """The SDK would read a reply of any size, and inflate it."""
    if response.headers.get("content-encoding", "identity").lower() != "identity":
        raise httpx2.DecodingError("it compressed its reply, though asked not to")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream)
