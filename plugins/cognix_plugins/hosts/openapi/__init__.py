"""Any app with an OpenAPI file as a host: two tools cover its whole API."""

from cognix.plugin import Host, HostConfig, HostKind, hookimpl


@hookimpl
def cognix_hosts() -> list[HostKind]:
    return [HostKind(name="openapi", open=_open)]


def _open(config: HostConfig) -> Host:
    from .host import open_host

    return open_host(config)
