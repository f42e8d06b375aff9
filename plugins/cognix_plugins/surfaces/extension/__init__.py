"""PiCode's extension: the process behind `contrib/picode-extension`."""

from pathlib import Path

import click

from cognix.plugin import Risk, Surface, hookimpl

PAGE = "picode-page"
DIALOG = "picode-dialog"

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group()
def extension() -> None:
    """Work with the extension for PiCode."""


@extension.command()
@click.argument("folder", type=_FOLDER)
def build(folder: Path) -> None:
    """Write the chat page into the extension's FOLDER."""
    from .files import write_page

    if not (folder / "picode-extension.json").is_file():
        raise click.ClickException(f"{folder} is not the extension: it has no manifest.")
    if problem := write_page(folder):
        raise click.ClickException(problem)
    click.echo(f"In PiCode, choose Extensions, then Install extension, and give {folder.resolve()}")


@extension.command()
@click.argument("folder", type=_FOLDER)
def run(folder: Path) -> None:
    """Be the extension's process. PiCode runs this."""
    from .process import run

    run(folder)


@hookimpl
def cognix_surfaces() -> list[Surface]:
    """Two surfaces, so that it is the gate that keeps class 2 from the page."""
    return [
        Surface(name=PAGE, confirms=Risk.REVERSIBLE, commands=[extension]),
        Surface(name=DIALOG, confirms=Risk.CONSEQUENTIAL),
    ]
