"""`cognix docs`: searches the index itself, so it needs neither a brain nor the service."""

import json
import textwrap

import attrs
import click

from cognix._home.folders import Home
from cognix._plugins import Plugins
from cognix.plugin import decode_text, visible

_EXCERPT_CHARACTERS = 320


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", default=5, type=click.IntRange(1, 50), help="How many passages.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.pass_obj
def docs(plugins: Plugins, query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search the docs, with no brain."""
    from cognix._docs.library import open_docs
    from cognix._home.config import load_config
    from cognix._hosts.hosts import Hosts
    from cognix._store.settings import stored_settings

    home = Home.locate()
    hosts = Hosts(plugins, load_config(home.config), home)
    for missing, key in hosts.missing_docs():
        click.echo(f"Warning: {missing}, named in `{key}`, does not exist.", err=True)
    home.create()
    words = decode_text(" ".join(query).encode(errors="surrogateescape"), "The query")
    found = open_docs(hosts.docs(stored_settings(home.database)), home).search(words, limit)
    if as_json:
        click.echo(json.dumps({"results": [attrs.asdict(passage) for passage in found]}))
        return
    if not found:
        click.echo("Nothing in the docs matches that.")
    for passage in found:
        excerpt = textwrap.shorten(passage.text, _EXCERPT_CHARACTERS, placeholder=" …")
        click.secho(visible(passage.heading), bold=True, nl=False)
        click.secho(f"  {visible(passage.path)}", dim=True)
        click.echo(textwrap.indent(textwrap.fill(visible(excerpt), 78), "  ") + "\n")
