"""`cognix connect` and `cognix classes`. Every start of `cognix` imports this, so it is light."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import click

from cognix.plugin import ConfigError, HostConfig, ToolError, host_config, visible

_FILE = click.Path(dir_okay=False, path_type=Path)
_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_spec_option = click.option(
    "--spec", metavar="FILE|URL", help="The OpenAPI file. Default: the host's."
)
_host_option = click.option(
    "--host", metavar="NAME", default="main", help="The host's name. Default: main."
)
_classes_option = click.option(
    "--classes", type=_FILE, help="The classes file. Default, without --spec: the host's."
)


@click.command()
@click.argument("words", metavar="URL | --mcp URL | --mcp -- COMMAND...", nargs=-1, required=True)
@click.option("--spec", metavar="FILE|URL", help="The OpenAPI file, if it is in no usual place.")
@click.option(
    "--classes", type=_EXISTING_FILE, help="A reviewed classes file, in place of a draft."
)
@click.option("--token-file", type=_FILE, help="The file that holds the app's token.")
@click.option("--name", metavar="NAME", help="Add it beside the other apps, under this name.")
@click.option("--mcp", is_flag=True, help="It is an MCP server, at an address or run by a command.")
@click.option("--env", metavar="NAME[=VALUE]", multiple=True, help="A variable for the command.")
@click.option("--no-sandbox", is_flag=True, help="Let the command read Cognix's home and tokens.")
def connect(
    words: tuple[str, ...],
    name: str | None,
    spec: str | None,
    classes: Path | None,
    token_file: Path | None,
    mcp: bool,
    env: tuple[str, ...],
    no_sandbox: bool,
) -> None:
    """Set up an app or an MCP server as a host, and draft its classes file.

    URL is the address of the app, of its API or of its OpenAPI file, or with --mcp of the server.
    """
    if mcp and spec:
        raise click.UsageError("An MCP server lists its own tools, so it takes no --spec.")
    if not mcp and (len(words) > 1 or env or no_sandbox):
        raise click.UsageError("Give one URL. A command, --env and --no-sandbox need --mcp.")
    if mcp:
        from .mcp import connect as connect_server

        lines = connect_server(words, name, env, classes, token_file, sandbox=not no_sandbox)
    else:
        from .openapi import connect

        lines = connect(words[0], name, spec, classes, token_file)
    with _explained():
        for line in lines:
            click.echo(visible(line))


@click.group()
def classes() -> None:
    """Work with a host's classes file."""


@classes.command()
@_host_option
@_spec_option
@_classes_option
def check(host: str, spec: str | None, classes: Path | None) -> None:
    """Fail if any operation has no class."""
    with _explained():
        if server := _mcp_host(host, spec):
            from .mcp import check as check_server

            complete, lines = check_server(server, classes)
        else:
            from .openapi import check

            complete, lines = check(host, spec, classes)
    click.echo(visible("\n".join(lines)))
    if not complete:
        raise SystemExit(1)


@classes.command()
@click.argument("operations", nargs=-1)
@click.option("--keep", is_flag=True, help="Keep the class in the file, not the raised one.")
@_host_option
@_spec_option
@_classes_option
def accept(
    operations: tuple[str, ...], keep: bool, host: str, spec: str | None, classes: Path | None
) -> None:
    """Accept an MCP server's new and changed tools, or the raised classes of an old draft.

    Each of OPERATIONS is like "GET /jobs/{id}/run". With none, all are accepted.
    """
    with _explained():
        if server := _mcp_host(host, spec):
            from .mcp import accept as accept_tools

            lines = accept_tools(server, classes, operations)
        else:
            from .openapi import accept

            lines = accept(host, spec, classes, operations, keep)
        for line in lines:
            click.echo(visible(line))


def _mcp_host(name: str, spec: str | None) -> HostConfig | None:
    config = None if spec else host_config(name)
    return config if config and config.kind == "mcp" else None


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ConfigError, ToolError, OSError) as error:
        raise click.ClickException(visible(str(error))) from None
