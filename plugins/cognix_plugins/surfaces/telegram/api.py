"""Single calls of the Bot API. Every address holds the token, so no error may quote one."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from enum import Enum
from pathlib import Path

import httpx2
import trio

from cognix.client import MAX_FILE_BYTES
from cognix.plugin import ConfigError, Json, redact

ANSWER_SECONDS = 15.0
"""How much longer than it should a call may take before its connection counts as dead."""
FILE_SECONDS = 120.0

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ESSENTIAL = ("getMe", "getUpdates", "sendMessage")
"""Every server has these, so a 404 for one of them is about the token in its address."""
_NO_SUCH_METHOD = (404, 405, 501)
_SERVES_NO_FILES = (
    "it has no such file (404). A self-hosted Bot API server must run with `--local`, "
    "with its folder where Cognix can read it under the same path"
)


class Fault(Enum):
    """Why a call failed. The value is for the owner, and `{}` is the detail."""

    FLOOD = "Telegram is rate-limiting the bot (429), so messages wait: {}."
    RIVAL = (
        "Another program is reading this bot's messages (409 conflict). "
        "Stop it, or give Cognix a bot of its own."
    )
    WEBHOOK = (
        "The bot has a webhook, so its messages go elsewhere (409 conflict). "
        "`cognix telegram` removes it."
    )
    BLOCKED = (
        "The bot is blocked, or you have not started it ({}). "
        "Open its chat and press Start: messages wait until then."
    )
    REVOKED = (
        "Telegram does not accept the bot's token ({}): it is wrong or was revoked. "
        "Get one from @BotFather and run `cognix telegram`."
    )
    UNREACHABLE = "Telegram cannot be reached: {}."
    REJECTED = "Telegram rejected a request: {}."


class TelegramError(Exception):
    def __init__(self, fault: Fault, detail: str, retry_after: float = 0) -> None:
        self.fault = fault
        self.detail = str(redact(detail)).rstrip(".")
        self.retry_after = retry_after
        super().__init__(fault.value.format(self.detail))


class Bot:
    def __init__(self, http: httpx2.AsyncClient, url: str, token: str) -> None:
        self._http = http
        self._url = url
        self._token = token
        self.id = found[0] if (found := re.match(r"\d+(?=:)", token)) else "0"
        """The public half of the token. It outlasts a change of token."""

    async def call(self, method: str, **fields: Json) -> Json:
        seconds = fields.get("timeout", 0) + ANSWER_SECONDS
        response = await self._request("POST", f"bot{self._token}/{method}", seconds, json=fields)
        return _result(method, response)

    async def upload(self, method: str, file: tuple[str, str, bytes], **fields: Json) -> Json:
        """`file` is the name of its field, its own name and its content."""
        field, name, content = file
        path = f"bot{self._token}/{method}"
        files = {field: (name, content)}
        response = await self._request("POST", path, FILE_SECONDS, data=fields, files=files)
        return _result(method, response)

    async def download(self, file_id: str) -> bytes:
        file = await self.call("getFile", file_id=file_id)
        if (data := await trio.to_thread.run_sync(self._read, Path(file["file_path"]))) is not None:
            return data
        path = f"file/bot{self._token}/{file['file_path']}"
        response = await self._request("GET", path, FILE_SECONDS)
        if response.status_code == 404 and response.url.host != "api.telegram.org":
            raise TelegramError(Fault.REJECTED, _SERVES_NO_FILES)
        if not response.is_success:
            raise TelegramError(Fault.UNREACHABLE, f"it answered {response.status_code}")
        return response.content

    def _read(self, path: Path) -> bytes | None:
        """Telegram's self-hosted server serves no files: with `--local` it says where they lie.

        It names the bot's folder after the token. A server can have no other file read.
        """
        folders = {self._token, self._token.replace(":", "~")}
        with suppress(OSError, ValueError):
            if path.is_absolute() and folders & {*path.resolve().parent.parts} and path.is_file():
                if path.stat().st_size > MAX_FILE_BYTES:
                    raise TelegramError(Fault.REJECTED, "the file is too big")
                return path.read_bytes()
        return None

    async def _request(self, verb: str, path: str, seconds: float, **body: Json) -> httpx2.Response:
        try:
            with trio.move_on_after(seconds):
                return await self._http.request(verb, f"{self._url}/{path}", **body)
            detail = "the connection timed out with no answer"
        except httpx2.HTTPError as error:
            detail = str(error) or type(error).__name__
        raise TelegramError(Fault.UNREACHABLE, detail)


@asynccontextmanager
async def open_bot(api_url: str, token: str) -> AsyncIterator[Bot]:
    url = _checked(api_url)
    async with httpx2.AsyncClient(
        timeout=None,
        trust_env=url.host not in _LOOPBACK,  # a proxy cannot reach it
        verify=url.scheme == "https",  # with no TLS there are no certificates to load
    ) as http:
        yield Bot(http, str(url).rstrip("/"), token)


def _checked(api_url: str) -> httpx2.URL:
    try:
        url = httpx2.URL(api_url.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    is_web = url.scheme in ("http", "https") and url.host and (url.port or 0) <= 65535
    if not is_web or url.query or url.fragment:
        raise ConfigError("`telegram.api_url` must be an address like http://127.0.0.1:8081.")
    return url


def _result(method: str, response: httpx2.Response) -> Json:
    try:
        body = response.json()
    except ValueError:
        body = None
    status = (isinstance(body, dict) and body.get("error_code")) or response.status_code
    match body:
        case {"ok": True}:
            return body.get("result")
        case {"parameters": {"retry_after": int(seconds) | float(seconds)}}:
            raise TelegramError(Fault.FLOOD, f"it asked for {seconds:g} s", seconds)
        case _ if status in _NO_SUCH_METHOD and method not in _ESSENTIAL:
            raise TelegramError(Fault.REJECTED, f"it has no {method} ({status})")
        case {"ok": False}:
            detail = f"{status} {body.get('description', '')}".strip()
            raise TelegramError(_fault(status, detail.lower()), detail)
        case _:
            detail = f"it answered {response.status_code}, and not as a Bot API"
            raise TelegramError(Fault.UNREACHABLE, detail)


def _fault(status: Json, detail: str) -> Fault:
    match status:
        case 401 | 404:
            return Fault.REVOKED
        case 403:
            return Fault.BLOCKED
        case 409:
            return Fault.WEBHOOK if "webhook" in detail else Fault.RIVAL
        case 429:
            return Fault.FLOOD
        case 400 | 413:
            return Fault.BLOCKED if "chat not found" in detail else Fault.REJECTED
        case _:
            return Fault.UNREACHABLE
