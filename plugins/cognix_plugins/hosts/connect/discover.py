"""Finds an app's spec, and where its API starts, from any address of the app."""

import contextlib
import re
from urllib.parse import urljoin, urlsplit

from attrs import frozen

from cognix.plugin import ConfigError, HostConfig

from ..openapi.calls.transport import origin
from ..openapi.loading import AppDown, load_spec
from ..openapi.spec.operations import Spec

_USUAL_PLACES = (
    *("/openapi.json", "/openapi.yaml", "/openapi.yml", "/swagger.json", "/swagger.yaml"),
    *("/swagger.v1.json", "/api/openapi.json", "/api/openapi.yaml", "/api/swagger.json"),
    *("/api/v1/openapi.json", "/swagger/v1/swagger.json", "/openapi/v1.json", "/swagger/doc.json"),
    *("/v3/api-docs", "/v2/api-docs", "/api-docs", "/api-json", "/api/schema/", "/q/openapi"),
    "/.well-known/openapi.json",
)
_API_FOLDER = re.compile(r"(.*/(?:api|rest)(?:/v\d+)?)/(?:openapi|swagger|spec)\.\w+")
"""A spec that lies at the start of an API, and not in a folder of docs."""


@frozen
class Found:
    spec: Spec
    location: str
    url: str
    """Always on the origin that the owner named, whatever the spec says."""


async def discover(url: str, config: HostConfig) -> Found:
    """Look at `url`, under it and under its origin, unless `config` names the spec."""
    if config.spec:
        spec = await load_spec(config.spec, config)
        return Found(spec, config.spec, _api_url(url, spec, url if spec.server else config.spec))
    places = [(url, origin(url))]
    places += [(base + place, base) for base in (url, origin(url)) for place in _USUAL_PLACES]
    first_failure = None
    for location, base in dict.fromkeys(places):
        try:
            spec = await load_spec(location, config)
        except AppDown:
            raise
        except ConfigError as error:
            first_failure = first_failure or error
        else:
            found = Found(spec, location, _api_url(base, spec, location))
            return found if spec.server else await _copy_with_server(found, config) or found
    if url.endswith((".json", ".yaml", ".yml")) and first_failure:
        raise first_failure
    raise ConfigError(
        f"No OpenAPI file is at {url} or in the usual places there. Name it with --spec, "
        "and add --token-file if it needs a sign-in."
    )


async def _copy_with_server(found: Found, config: HostConfig) -> Found | None:
    """An app may show its spec at its root too, where it omits the prefix of every path."""
    location = urljoin(found.location, "api/openapi.json")
    with contextlib.suppress(ConfigError):
        spec = await load_spec(location, config)
        if spec.server and [*map(str, spec.operations)] == [*map(str, found.spec.operations)]:
            return Found(spec, location, _api_url(origin(location), spec, location))
    return None


def _api_url(base: str, spec: Spec, location: str) -> str:
    server = urlsplit(urljoin(location, spec.server)).path.rstrip("/") if spec.server else ""
    folder = _API_FOLDER.fullmatch(location)
    if not spec.server and folder and folder[1].startswith(f"{base}/"):
        inside = urlsplit(folder[1]).path + "/"
        if not any(it.path.startswith(inside) for it in spec.operations):
            return folder[1]
    given = urlsplit(base).path
    if not server and all(it.path.startswith(f"{given}/") for it in spec.operations):
        return origin(base)
    return base if given.endswith(server) else origin(base) + server
