"""Ask one site for its pages politely: by its robots.txt, at a rate, and within limits."""

import contextlib
import math
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz

import attrs
import httpx2
from protego import Protego

import cognix
from cognix._home.host_config import is_loopback

from ..text import MAX_FILE_BYTES, MAX_PDF_BYTES, Unusable, too_large
from .scope import Scope, absolute, origin_of

USER_AGENT = f"Cognix/{cognix.__version__} (copies docs for its owner's search)"
PAUSE_SECONDS = 0.25
REQUEST_SECONDS = 30.0
MAX_BYTES = 500 * 2**20

_ROBOT = "Cognix"
_ACCEPT = "text/html, text/markdown;q=0.9, application/pdf;q=0.8, */*;q=0.5"
_MAX_REDIRECTS = 5
_TRIES = 4
_MAX_WAIT_SECONDS = 300


class Unavailable(Exception):
    """A page cannot be had just now. The copy of it stays."""


class Forbidden(Unusable):
    """The site does not want a program to read the page."""


class Halt(Exception):
    """The site is to be left alone for now. The message says why."""

    def __init__(self, why: str, seconds: float = 0) -> None:
        super().__init__(why)
        self.seconds = seconds


class OutOfTime(Exception):
    """The time for this run is used up. The next one goes on from there."""


@attrs.frozen
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]
    data: bytes = b""
    charset: str | None = None

    @property
    def kind(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


@attrs.define
class Site:
    _client: httpx2.Client
    _origin: str
    _deadline: float
    _sleep: Callable[[float], None]
    _pause: float
    credential: Mapping[str, str] = attrs.field(factory=dict, repr=False)
    received: int = 0
    _robots: Protego | None = None
    _last: float = -math.inf

    def get(self, url: str, scope: Scope, conditions: Mapping[str, str]) -> Reply:
        """A reply of 200 or 304. Raises `Unusable` if there is no such page for us."""
        for _ in range(_MAX_REDIRECTS + 1):
            if not self._rules().can_fetch(url, _ROBOT):
                raise Forbidden("robots.txt forbids it")
            reply = self._patiently(url, {**conditions, **self.credential})
            if not (target := _redirect(reply)):
                return _checked(reply)
            if not scope.holds(target):
                raise Unusable(
                    f"it redirects to {target.partition('?')[0][:200]}, outside {scope.folder}"
                )
            url = target
        raise Unusable(f"it redirects more than {_MAX_REDIRECTS} times")

    def _rules(self) -> Protego:
        if self._robots is None:
            url, text = f"{self._origin}/robots.txt", ""
            for _ in range(_MAX_REDIRECTS):
                try:
                    reply = self._patiently(url, {})
                except Unavailable as error:
                    raise Halt(str(error)) from None
                if reply.status >= 500:
                    raise Halt(f"its robots.txt answered {reply.status}")
                text = reply.data.decode("utf-8-sig", "replace") if reply.status == 200 else ""
                if origin_of(url := _redirect(reply) or "") != self._origin:
                    break
            self._robots = Protego.parse(text)
            self._pause = max(self._pause, self._robots.crawl_delay(_ROBOT) or 0)
        return self._robots

    def _patiently(self, url: str, headers: Mapping[str, str]) -> Reply:
        """When the site asks for less, wait as long as it says, and go slower from then on."""
        for attempt in range(1, _TRIES + 1):
            self._wait(self._last + self._pause - time.monotonic())
            self._last = time.monotonic()
            reply = self._request(url, headers)
            asked = _retry_after(reply)
            if reply.status != 429 and not (reply.status == 503 and asked):
                return reply
            if asked > _MAX_WAIT_SECONDS or attempt == _TRIES:
                break
            self._pause = max(self._pause, min(max(2 * self._pause, PAUSE_SECONDS), 10))
            self._wait(asked or 2**attempt)
        raise Halt(f"it answered {reply.status}, asking for fewer requests", asked)

    def _wait(self, seconds: float) -> None:
        if time.monotonic() + max(seconds, 0) >= self._deadline:
            raise OutOfTime
        if seconds > 0:
            self._sleep(seconds)

    def _request(self, url: str, headers: Mapping[str, str]) -> Reply:
        data, end = bytearray(), time.monotonic() + REQUEST_SECONDS
        try:
            with self._client.stream("GET", url, headers=headers) as response:
                reply = Reply(url, response.status_code, response.headers)
                if reply.status != 200 or reply.kind.startswith(("image/", "video/", "audio/")):
                    return reply
                limit = MAX_PDF_BYTES if reply.kind == "application/pdf" else MAX_FILE_BYTES
                for chunk in response.iter_raw():
                    data += chunk
                    self.received += len(chunk)
                    if len(data) > limit:
                        raise too_large(limit)
                    if time.monotonic() > end:
                        raise Unavailable(f"it took more than {REQUEST_SECONDS:g} seconds")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unavailable(
                f"it cannot be reached ({str(error) or type(error).__name__})"
            ) from None
        body = _inflated(bytes(data), limit)
        return attrs.evolve(reply, data=body, charset=response.charset_encoding)


@contextlib.contextmanager
def open_site(address: str, seconds: float, sleep: Callable[[float], None]) -> Iterator[Site]:
    """A site on this machine is asked directly, and with no pause."""
    is_near = is_loopback(address)
    with httpx2.Client(
        headers={"User-Agent": USER_AGENT, "Accept": _ACCEPT, "Accept-Encoding": "gzip"},
        timeout=min(REQUEST_SECONDS, seconds),
        trust_env=not is_near,
    ) as client:
        pause = 0 if is_near else PAUSE_SECONDS
        yield Site(client, origin_of(address), time.monotonic() + seconds, sleep, pause)


def _checked(reply: Reply) -> Reply:
    if reply.status in (200, 304):
        return reply
    said = f"it answered {reply.status}"
    raise Unusable(said) if reply.status in (404, 410) else Unavailable(said)


def _redirect(reply: Reply) -> str | None:
    location = reply.headers.get("location") if 300 < reply.status < 309 else None
    return absolute(location, reply.url) if location else None


def _retry_after(reply: Reply) -> float:
    value = reply.headers.get("retry-after", "").strip()
    if value.isascii() and value.isdecimal():
        return int(value[:9])
    try:
        return max(mktime_tz(date) - time.time(), 0) if (date := parsedate_tz(value)) else 0
    except (OverflowError, ValueError):
        return 0


def _inflated(data: bytes, limit: int) -> bytes:
    """Twice, for a `sitemap.xml.gz` that the server compressed again."""
    for _ in range(2):
        if data.startswith(b"\x1f\x8b"):
            try:
                data = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, limit + 1)
            except zlib.error:
                raise Unavailable("its compression is damaged") from None
    if len(data) > limit:
        raise too_large(limit)
    return data
