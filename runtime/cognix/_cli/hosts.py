"""`cognix hosts`: lists the apps and their health, and switches, joins or removes one."""

import json
from typing import Any

import click

from cognix._home.folders import Home
from cognix._plugins import Plugins
from cognix.plugin import JsonObject, redact, visible

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(invoke_without_command=True)
@_json_option
@click.pass_context
def hosts(context: click.Context, as_json: bool) -> None:
    """List the connected apps and their health."""
    if context.invoked_subcommand:
        return
    rows = redact(_health(context.obj))
    if as_json:
        click.echo(json.dumps({"hosts": rows}))
        return
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        shares = f", shares with {', '.join(row['shares_with'])}" if row["shares_with"] else ""
        about = f"{row['kind']}: {row['url'] or row['title']}{shares}"
        click.echo(visible(f"{row['name']:<{width}}  {row['status']:<7}  {about}"))
        for problem in row["problems"]:
            click.echo(visible(f"{'':<{width}}  {problem}"))


@hosts.command()
@click.argument("name")
@_json_option
def remove(name: str, as_json: bool) -> None:
    """Take a host out of the config. Its token and classes files are kept."""
    import tomlkit

    from cognix._home.config import load_config
    from cognix._home.folders import write_private
    from cognix._model.strict import did_you_mean
    from cognix.plugin import decode_text

    file = Home.locate().config
    names = list(load_config(file).hosts)
    if name not in names:
        why = "`main` is the table [host]: edit that instead." if name == "main" else ""
        hint = did_you_mean(name, names) if names else "The config has no named hosts."
        raise click.ClickException(why or f"There is no host `{visible(name)}`. {hint}")
    document: Any = tomlkit.parse(decode_text(file.read_bytes(), file))
    del document["hosts"][name]
    write_private(file.resolve(), tomlkit.dumps(document))
    _request("GET", "/health", start=False)  # a running service drops it now
    said = f"Removed [hosts.{name}] from {file}. Its cards, Undo and watches no longer work."
    click.echo(json.dumps({"removed": True}) if as_json else said)


@hosts.command("on")
@click.argument("name")
def switch_on(name: str) -> None:
    """Let Cognix use a host again."""
    _request("PATCH", "/settings", {"hosts": {name: True}})
    click.echo(f"{name} is on.")


@hosts.command("off")
@click.argument("name")
def switch_off(name: str) -> None:
    """Stop every call to a host, and keep its config."""
    _request("PATCH", "/settings", {"hosts": {name: False}})
    click.echo(f"{name} is off.")


@hosts.command()
@click.argument("one")
@click.argument("other")
@click.option("--stop", is_flag=True, help="Ask again before data crosses between them.")
def share(one: str, other: str, stop: bool) -> None:
    """Let data pass between two hosts with no extra card."""
    if one == other:
        raise click.UsageError("Name two different hosts.")
    pairs = [it for it in _request("GET", "/settings")["shared_hosts"] if {*it} != {one, other}]
    _request("PATCH", "/settings", {"shared_hosts": pairs if stop else [*pairs, [one, other]]})
    click.echo(f"{one} and {other} {'no longer' if stop else 'may'} share data.")


def _health(plugins: Plugins) -> list[JsonObject]:
    import trio

    from cognix._home.config import load_config
    from cognix._hosts.hosts import Hosts
    from cognix._store.settings import stored_settings

    home = Home.locate()
    opened = Hosts(plugins, load_config(home.config), home)
    return trio.run(opened.health, stored_settings(home.database))


def _request(method: str, path: str, body: JsonObject | None = None, *, start: bool = True) -> Any:
    import trio

    from cognix.client import ApiError, NotRunningError, connect

    async def ask() -> Any:
        async with connect(start=start) as client:
            return await client.request(method, path, json=body)

    try:
        return trio.run(ask)
    except (ApiError, NotRunningError) as error:
        if start:
            raise click.ClickException(visible(str(error))) from None
        return None
