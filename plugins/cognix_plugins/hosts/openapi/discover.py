"""Finds an app's spec, and where its API starts, from any address of the app."""

from urllib.parse import urljoin, urlsplit

from attrs import frozen

from cognix.plugin import ConfigError, HostConfig

from .loading import AppDown, load_spec
from .spec import Spec
from .transport import origin

_USUAL_PLACES = (
    *("/openapi.json", "/openapi.yaml", "/openapi.yml", "/swagger.json", "/swagger.yaml"),
    *("/swagger.v1.json", "/api/openapi.json", "/api/openapi.yaml", "/api/swagger.json"),
    *("/api/v1/openapi.json", "/swagger/v1/swagger.json", "/openapi/v1.json", "/swagger/doc.json"),
    *("/v3/api-docs", "/v2/api-docs", "/api-docs", "/api-json", "/api/schema/", "/q/openapi"),
    "/.well-known/openapi.json",
)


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
        return Found(spec, config.spec, _api_url(url, spec, url))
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
            return Found(spec, location, _api_url(base, spec, location))
    if url.endswith((".json", ".yaml", ".yml")) and first_failure:
        raise first_failure
    raise ConfigError(
        f"No OpenAPI file is at {url} or in the usual places there. Name it with --spec, "
        "and add --token-file if it needs a sign-in."
    )


def _api_url(base: str, spec: Spec, location: str) -> str:
    server = urlsplit(urljoin(location, spec.server)).path.rstrip("/") if spec.server else ""
    given = urlsplit(base).path
    if not server and all(it.path.startswith(f"{given}/") for it in spec.operations):
        return origin(base)
    return base if given.endswith(server) else origin(base) + server
