"""The PiCode daemon as a host: its agents, automations, pins, settings, Inbox and change feed."""

import click

from cognix.plugin import ConfigError, Host, HostConfig, HostKind, ToolError, hookimpl, visible


@hookimpl
def cognix_hosts() -> list[HostKind]:
    return [HostKind(name="picode", open=_open, commands=[picode_docs])]


def _open(config: HostConfig) -> Host:
    from .host import open_host

    return open_host(config)


@click.command("picode-docs")
@click.argument("repository", default="https://github.com/cognixws/picode")
@click.option("--host", metavar="NAME", default="main", help="The host's name. Default: main.")
def picode_docs(repository: str, host: str) -> None:
    """Copy the docs and the API list of the PiCode version that is running.

    REPOSITORY is PiCode's git repository, as an address or a folder. Default: the public one.
    """
    from .release import fetch

    try:
        click.echo(visible(fetch(repository, host)))
    except (ConfigError, ToolError, OSError) as error:
        raise click.ClickException(visible(str(error))) from None
