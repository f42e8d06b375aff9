"""`cognix demo`: try Cognix inside a practice app."""

import click

from cognix._home.folders import Home
from cognix._plugins import Plugins


@click.command()
@click.option("--print", "only_print", is_flag=True, help="Print the link, and open no browser.")
@click.pass_obj
def demo(plugins: Plugins, only_print: bool) -> None:
    """Try Cognix inside a practice app, in your browser.

    It runs on your brain, and never touches your thread, settings or apps. Ctrl-C ends it, and
    deletes its data.
    """
    from cognix._demo.run import run

    run(Home.locate(), plugins, click.echo, opens_browser=not only_print)
