"""`cognix docs`: searches the index itself, so it needs neither a brain nor the service."""

from __future__ import annotations

import contextlib
import json
import textwrap
from typing import TYPE_CHECKING

import attrs
import click

from cognix._home.folders import Home
from cognix._plugins import Plugins
from cognix.plugin import decode_text, visible

if TYPE_CHECKING:
    from cognix._docs.copies import State
    from cognix._service.docs_jobs import CopyJob

_EXCERPT_CHARACTERS = 320


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", default=5, type=click.IntRange(1, 50), help="How many passages.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.pass_obj
def docs(plugins: Plugins, query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search the docs, with no brain."""
    from cognix._docs.library import open_docs
    from cognix._docs.threaded import still_indexing
    from cognix._home.config import load_config
    from cognix._home.lock import is_held
    from cognix._hosts.hosts import Hosts
    from cognix._service.docs_jobs import copy_jobs
    from cognix._store.settings import stored_settings

    home = Home.locate()
    hosts = Hosts(plugins, load_config(home.config), home)
    for missing, key in hosts.missing_docs():
        click.echo(f"Warning: {missing}, named in `{key}`, does not exist.", err=True)
    home.create()
    settings = stored_settings(home.database)
    for job in copy_jobs(hosts, settings):
        _complete(job, has_service=is_held(home))
    words = decode_text(" ".join(query).encode(errors="surrogateescape"), "The query")
    index = open_docs(hosts.docs(settings), home)
    found = index.search(words, limit)
    if (totals := index.look(lambda it: it.totals())).waiting or not totals.edition:
        click.echo(still_indexing(totals.pages, totals.waiting), err=True)
    if as_json:
        click.echo(json.dumps({"results": [attrs.asdict(passage) for passage in found]}))
        return
    if not found:
        click.echo("Nothing in the docs matches that.")
    for passage in found:
        excerpt = textwrap.shorten(passage.text, _EXCERPT_CHARACTERS, placeholder=" …")
        click.secho(visible(passage.heading), bold=True, nl=False)
        click.secho(f"  {visible(passage.path)}", dim=True)
        if passage.url:
            click.secho(f"  {visible(passage.url)}", dim=True)
        click.echo(textwrap.indent(textwrap.fill(visible(excerpt), 78), "  ") + "\n")


def _complete(job: CopyJob, *, has_service: bool) -> None:
    """Make a copy that has never been whole, unless the service is fetching it."""
    from cognix._docs.copies import Busy

    def report(state: State) -> None:
        click.echo(f"Fetching {job.address}: {state.done:,} of {state.known:,}", err=True)

    is_wanted = not (job.copy.state().finished or has_service) if job.address else job.is_due()
    if is_wanted and job.is_due(is_asked=True):
        with contextlib.suppress(Busy):
            job.run(report=lambda state: None if state.problem else report(state))
    if job.address and (warning := job.warning()):
        click.echo(f"Warning: {visible(warning)}", err=True)
    elif job.address and not (state := job.copy.state()).finished:
        report(state)
