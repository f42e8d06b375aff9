"""`cognix brains`: which agent CLIs are here, and whether their locks hold."""

from __future__ import annotations

import json
import sys
import textwrap
from functools import partial
from typing import TYPE_CHECKING

import click

from cognix._home.folders import Home
from cognix._plugins import Plugins
from cognix.plugin import JsonObject, visible

if TYPE_CHECKING:
    from cognix._brains.catalog import Catalog
    from cognix._brains.configured import ConfiguredBrain

_MODELS_SHOWN = 8
_json_option = click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")


@click.group(invoke_without_command=True)
@_json_option
@click.pass_context
def brains(ctx: click.Context, as_json: bool) -> None:
    """List the brains, or prove their locks."""
    ctx.meta["as_json"] = as_json
    if ctx.invoked_subcommand is None:
        catalog = _catalog(ctx.obj)
        if sys.stderr.isatty():
            click.secho("Asking each CLI…", err=True, dim=True)
        _show(catalog, list(catalog.brains.values()), as_json, accounts=True)


@brains.command()
@click.argument("name", required=False)
@_json_option
@click.pass_context
def probe(ctx: click.Context, name: str | None, as_json: bool) -> None:
    """Prove the lock of one brain, or of each that is installed.

    It uses no account and costs nothing. The exit status is 1 unless every lock is proved.
    """
    import trio

    from cognix._model.strict import did_you_mean

    catalog = _catalog(ctx.obj)
    if name and name not in catalog.brains:
        raise click.ClickException(f"No such brain. {did_you_mean(name, list(catalog.brains))}")
    chosen = [catalog.brains[name]] if name else list(catalog.brains.values())
    installed = [brain for brain in chosen if brain.executable()]
    for brain in installed:
        trio.run(_probe, catalog, brain)
    rows = _show(catalog, installed or chosen, as_json or ctx.meta["as_json"], accounts=False)
    ctx.exit(0 if all(row["proven"] for row in rows) else 1)


async def _probe(catalog: Catalog, brain: ConfiguredBrain) -> None:
    def progress(doing: str) -> None:
        click.secho(f"{brain.name}: {doing}", err=True, dim=True)

    await catalog.proofs.probe(brain, await brain.version(), progress)


def _catalog(plugins: Plugins) -> Catalog:
    from cognix._brains.catalog import Catalog
    from cognix._home.config import load_config

    home = Home.locate()
    return Catalog(plugins, load_config(home.config), home)


def _show(
    catalog: Catalog, chosen: list[ConfiguredBrain], as_json: bool, *, accounts: bool
) -> list[JsonObject]:
    import trio

    from cognix._store.settings import stored_settings

    setting = stored_settings(Home.locate().database).brain
    rows = trio.run(partial(catalog.describe, setting, chosen, accounts=accounts))
    if as_json:
        click.echo(json.dumps(rows))
        return rows
    for brain, row in sorted(zip(chosen, rows, strict=True), key=lambda p: not p[1]["installed"]):
        click.secho(f"{'*' if row['active'] else ' '} {brain.name:<12}", bold=True, nl=False)
        first, *rest = (textwrap.fill(visible(line), 84) for line in _lines(brain, row))
        click.echo(textwrap.indent("\n".join([first, *rest]), " " * 15)[14:])
    return rows


def _lines(brain: ConfiguredBrain, row: JsonObject) -> list[str]:
    declared = brain.declared
    if not row["installed"]:
        state = "not installed" if declared.probe else "not installed, and unproven"
        return [f"{state}: {declared.install}" if declared.install else state]
    login = {
        True: ", signed in",
        False: f", not signed in. {declared.login}".strip(),
        None: "",
    }[row["signed_in"]]
    untried = "probed at first use" if declared.probe and not brain.allow_unproven else "unproven"
    lines = [
        f"{declared.title} {row['version'] or '(version unknown)'}{login}",
        f"lock: {row['lock']}, {row['probe'] or untried}",
    ]
    if models := row["models"]:
        more = f" and {len(models) - _MODELS_SHOWN} more" if len(models) > _MODELS_SHOWN else ""
        lines.append(f"models: {', '.join(models[:_MODELS_SHOWN])}{more}")
    return [*lines, *([row["problem"]] if row["problem"] else row["findings"])]
