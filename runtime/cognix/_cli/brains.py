"""`cognix brains`: which agent CLIs are here, and which of them may run."""

import json

import click

from cognix._home import Home
from cognix._plugins import Plugins


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@click.pass_obj
def brains(plugins: Plugins, as_json: bool) -> None:
    """List the brains."""
    import trio

    from cognix._config import load_config
    from cognix._driver.catalog import Catalog

    home = Home.locate()
    rows = trio.run(Catalog(plugins, load_config(home.config), home.config).describe, None)
    if as_json:
        click.echo(json.dumps(rows))
        return
    for row in rows:
        proof = "proved" if row["proven"] else "not proved on this version"
        facts = row["problem"] or f"{row['version'] or 'installed'}, lock {row['lock']}, {proof}"
        click.echo(f"{row['name']:<12} {facts}")
