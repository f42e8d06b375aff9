"""`cognix allow`: the folders in which coding agents may work."""

from pathlib import Path
from typing import Any

import click

from cognix._home.folders import Home, write_private
from cognix.plugin import decode_text


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option("--command", "commands", multiple=True, help="An exact command that needs no card.")
@click.option("--remove", is_flag=True, help="Take the folder off the list.")
def allow(folder: Path | None, commands: tuple[str, ...], remove: bool) -> None:
    """Let coding agents work in a folder. With no DIR, list the folders."""
    from cognix._agents.folders import objection, unsafe_entries
    from cognix._home.config import load_config

    home = Home.locate()
    config = load_config(home.config)
    listed = config.agents.folders
    if folder is None:
        if commands or remove:
            raise click.UsageError("Say which folder.")
        unsafe = unsafe_entries(home, config)
        for path, free in listed.items():
            notes = [unsafe[path]] if path in unsafe else [f"with no card: {it}" for it in free]
            click.echo("\n  ".join([path, *notes]))
        if not listed:
            click.echo("Agents may work nowhere yet. Allow a folder with `cognix allow DIR`.")
        return
    folder = folder.expanduser().resolve()
    if not str(folder).isprintable():
        raise click.ClickException("That folder's name has a character that cannot be shown.")
    if remove and commands:
        raise click.UsageError("`--remove` takes the whole folder off. Allow it again afterwards.")
    if not remove and (problem := objection(folder, home, config)):
        raise click.ClickException(problem)
    if remove and all(Path(path).resolve() != folder for path in listed):
        raise click.ClickException(f"{folder} is not on the list.")
    try:
        _rewrite(home, folder, None if remove else commands)
    except OSError as error:
        raise click.ClickException(f"{home.config} cannot be written: {error.strerror}.") from None
    if remove:
        click.echo(f"{folder} is off the list. An agent that is running there goes on.")
    else:
        click.echo(f"Agents may work in {folder}. They ask before each change or command.")


def _rewrite(home: Home, folder: Path, commands: tuple[str, ...] | None) -> None:
    """Keeps the owner's comments and layout. With no `commands`, the folder goes."""
    import tomlkit
    from tomlkit.items import InlineTable

    from cognix._home.config import anchored

    file = home.config.resolve()
    text = decode_text(file.read_bytes(), file) if file.exists() else ""
    agents = tomlkit.parse(text).get("agents", {})
    if "folders" not in agents and not isinstance(agents, InlineTable):
        text = f"{text.rstrip()}\n\n[agents.folders]\n".lstrip()
    document: Any = tomlkit.parse(text)
    table = document["agents"].setdefault("folders", tomlkit.inline_table())
    keys = [key for key in table if anchored(home.config_dir, key).resolve() == folder]
    if commands is None:
        for key in keys:
            del table[key]
    else:
        key = keys[0] if keys else str(folder)
        table[key] = list(dict.fromkeys([*table.get(key, ()), *commands]))
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(file, tomlkit.dumps(document))
