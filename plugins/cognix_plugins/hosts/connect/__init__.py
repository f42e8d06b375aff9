"""`cognix connect` and `cognix classes`, for every kind of host that has a classes file."""

import click

from cognix.plugin import hookimpl

from . import commands


@hookimpl
def cognix_commands() -> list[click.Command]:
    return [commands.connect, commands.classes]
