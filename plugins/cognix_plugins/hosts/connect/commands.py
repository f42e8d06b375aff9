"""`cognix connect` and `cognix classes`. Every start of `cognix` imports this, so it is light."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import click

from cognix.plugin import ConfigError, visible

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
@click.argument("url")
@click.option("--spec", metavar="FILE|URL", help="The OpenAPI file, if it is in no usual place.")
@click.option(
    "--classes", type=_EXISTING_FILE, help="A reviewed classes file, in place of a draft."
)
@click.option("--token-file", type=_FILE, help="The file that holds the app's token.")
@click.option("--name", metavar="NAME", help="Add it beside the other apps, under this name.")
def connect(
    url: str, name: str | None, spec: str | None, classes: Path | None, token_file: Path | None
) -> None:
    """Set up an OpenAPI host and draft its classes file.

    URL is the address of the app, of its API or of its OpenAPI file.
    """
    from .openapi import connect

    with _explained():
        for line in connect(url, name, spec, classes, token_file):
            click.echo(visible(line))


@click.group()
def classes() -> None:
    """Work with an OpenAPI host's classes file."""


@classes.command()
@_host_option
@_spec_option
@_classes_option
def check(host: str, spec: str | None, classes: Path | None) -> None:
    """Fail if any operation has no class."""
    from .openapi import check

    with _explained():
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
    """Write the raised classes into a file that an older Cognix drafted.

    Each of OPERATIONS is like "GET /jobs/{id}/run". With none, every raised line is accepted.
    """
    from .openapi import accept

    with _explained():
        for line in accept(host, spec, classes, operations, keep):
            click.echo(visible(line))


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ConfigError, OSError) as error:
        raise click.ClickException(visible(str(error))) from None
