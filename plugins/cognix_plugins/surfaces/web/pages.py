"""Serves the page's files, which hold nothing of the owner's, under a strict policy."""

import re
from collections.abc import Callable
from functools import cache, partial

from attrs import frozen
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix.plugin import ConfigError

from .assets import PAGE, script, styles

_ORIGIN = re.compile(r"https?://[a-z0-9-]+(\.[a-z0-9-]+)*(:\d{1,5})?/?", re.IGNORECASE | re.ASCII)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types worker"
)
_FILES: dict[str, tuple[str, Callable[[], str | bytes]]] = {
    "/": ("text/html", (PAGE / "index.html").read_bytes),
    "/app.js": ("text/javascript", partial(script, "main.js")),
    "/app.css": ("text/css", styles),
    "/drawer.js": ("text/javascript", partial(script, "drawer/drawer.js")),
    "/worker.js": ("text/javascript", partial(script, "worker.js")),
    "/manifest.json": ("application/manifest+json", (PAGE / "manifest.json").read_bytes),
    "/icon.svg": ("image/svg+xml", (PAGE / "icon.svg").read_bytes),
    "/icon.png": ("image/png", (PAGE / "icon.png").read_bytes),
}


@frozen
class WebConfig:
    embed: tuple[str, ...] = ()
    """The origins whose pages may hold the drawer."""


def pages(config: WebConfig) -> list[Route]:
    ancestors = " ".join(map(_origin, config.embed)) or "'none'"
    headers = {"Content-Security-Policy": f"{_POLICY}; frame-ancestors {ancestors}"}

    async def serve(path: str, request: Request) -> Response:
        return Response(_content(path), media_type=_FILES[path][0], headers=headers)

    compressed = [Middleware(GZipMiddleware, compresslevel=6)]
    return [Route(path, partial(serve, path), middleware=compressed) for path in _FILES]


@cache
def _content(path: str) -> str | bytes:
    return _FILES[path][1]()


def _origin(text: str) -> str:
    if not _ORIGIN.fullmatch(text):
        raise ConfigError(
            f"`web.embed` has {text!r}, which is not an origin. Write each as in "
            '"https://app.example" or "http://localhost:3000", with no path and no wildcard.'
        )
    return text.rstrip("/").lower()
