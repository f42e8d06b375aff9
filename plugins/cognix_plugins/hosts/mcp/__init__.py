"""Any MCP server as a host: each tool is the operation `POST /TOOL`, with its arguments as body."""

from cognix.plugin import Host, HostConfig, HostKind, hookimpl

from .options import Options


@hookimpl
def cognix_hosts() -> list[HostKind]:
    return [HostKind(name="mcp", open=_open, options=Options)]


def _open(config: HostConfig) -> Host:
    from .host import open_host

    return open_host(config)
