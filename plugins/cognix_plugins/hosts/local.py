"""The default host: no other server, only Cognix itself and the docs that the config names."""

from cognix.plugin import Host, HostConfig, HostKind, hookimpl


@hookimpl
def cognix_hosts() -> list[HostKind]:
    return [HostKind(name="local", open=_open)]


def _open(config: HostConfig) -> Host:
    return Host(title="your app" if config.docs or config.docs_urls else "Cognix itself")
