"""The addresses at which an API may start. They are all on the origin that the owner named."""

import re
from urllib.parse import urljoin, urlsplit

from .calls.transport import origin
from .spec.operations import Spec, is_url

_OF_AN_API = re.compile(r"/(?:api|rest|v\d[\w.]*)(?:/|$)", re.IGNORECASE)
_API_FOLDER = re.compile(r"/(?:api|rest)(?:/v\d+)?$", re.IGNORECASE)
_USUAL = ("/api", "/api/v1")


def candidates(url: str, spec: Spec, location: str) -> list[str]:
    """The likeliest first. `url` is the app's address, and `location` is the spec's."""
    typed, root = urlsplit(url).path.rstrip("/"), origin(url)
    served_here = is_url(location) and origin(location) == root
    servers = [_path(urljoin(location if served_here else root, it)) for it in spec.servers if it]
    likely = [it for it in servers if it and (_OF_AN_API.search(it) or not typed)]
    folders = _folders(urlsplit(location).path) if served_here else []
    paths = [
        *(_joined(typed, it) for it in likely),
        *(it for it in folders if _API_FOLDER.search(it) and it.startswith(typed) and not likely),
        typed,
        *(_joined(typed, it) for it in (*servers, *_USUAL)),
        *servers,
        *folders,
        *_folders(typed),
    ]
    return [root + it for it in dict.fromkeys([*paths, ""]) if not _is_in_every_path(it, spec)]


def app_root(url: str) -> str:
    """Where the app's own pages start, given where its API does."""
    return origin(url) + _OF_AN_API.split(urlsplit(url).path)[0]


def _path(url: str) -> str:
    path = urlsplit(url).path.rstrip("/")
    return path if re.fullmatch(r"(?:/[\w~%.@:-]+)*", path, re.ASCII) else ""


def _folders(path: str) -> list[str]:
    """Those that hold this path, the innermost first."""
    parts = path.rstrip("/").split("/")
    return ["/".join(parts[:count]) for count in range(len(parts) - 1, 1, -1)]


def _joined(typed: str, server: str) -> str:
    """One after the other, and what they share only once: /a/api and /api/v1 are /a/api/v1."""
    shared = (it for it in (server, *_folders(server)) if typed.endswith(it))
    return typed + server.removeprefix(next(shared, ""))


def _is_in_every_path(prefix: str, spec: Spec) -> bool:
    return bool(prefix) and all(it.path.startswith(f"{prefix}/") for it in spec.operations)
