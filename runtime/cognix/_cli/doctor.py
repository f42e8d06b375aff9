"""`cognix doctor`: what is wrong with this set-up, and how to mend it."""

import click

from cognix._home.folders import Home
from cognix._plugins import Plugins
from cognix.plugin import redact, visible

_COLOURS = {"ok": "green", "note": "yellow", "FAULT": "red"}


@click.command()
@click.pass_context
def doctor(ctx: click.Context) -> None:
    """Check the set-up. The exit status is 1 if there is a fault."""
    from .doctor_checks import examine

    plugins: Plugins = ctx.obj
    faults = 0
    for subject, (verdict, text) in examine(Home.locate(), plugins):
        faults += verdict == "FAULT"
        click.secho(f"{verdict:<6}", fg=_COLOURS[verdict], nl=False)
        click.echo(f"{subject:<9}{visible(' '.join(redact(text).splitlines()))}")
    ctx.exit(1 if faults else 0)
