"""`cognix service`: start the service at login, look at it, and stop it."""

import click

from cognix._home.folders import Home
from cognix._home.login import login_entry, wsl_warning
from cognix._model.errors import StartupError

_START_SECONDS = 30
_NOT_RUNNING = 3  # the exit status that `systemctl status` gives


@click.group()
def service() -> None:
    """Start the service at login, look at it, or stop it."""


@service.command()
def install() -> None:
    """Start the service now, and at every login."""
    from cognix._home.config import load_config
    from cognix._service.control import wait_until
    from cognix._store import schema
    from cognix.client._discovery import find_service

    home = Home.locate()
    entry = login_entry(home)
    # All that can be known to fail comes before a service that works is stopped.
    load_config(home.config)
    schema.inspect(home.database)
    entry.check()
    try:
        home.create()
        home.log_file.touch(mode=0o600)
        entry.file.parent.mkdir(parents=True, exist_ok=True)
        entry.file.write_bytes(entry.content())
    except OSError as error:
        raise StartupError(f"{error.filename} cannot be written: {error.strerror}.") from None
    _stop(home)
    entry.start()
    wait_until(lambda: find_service(home), _START_SECONDS)
    if not (address := find_service(home)):
        raise StartupError(
            f"{entry.file} is installed, but the service did not start. "
            f"Run `cognix doctor`, or read {home.log_file}."
        )
    click.echo(f"Cognix runs at {address.url}, and starts at login from {entry.file}.")
    click.echo(
        "It has this shell's PATH, but not its keys or proxy settings. If your brain needs "
        f"those, put them in `env` under [brains.NAME] in {home.config}."
    )
    if warning := wsl_warning():
        click.echo(warning)


@service.command()
def uninstall() -> None:
    """Stop the service, and no longer start it at login. Your data stays."""
    home = Home.locate()
    entry = login_entry(home)
    if not entry.file.exists():
        click.echo("Cognix was not set to start at login.")
        return
    _stop(home)
    entry.remove()
    click.echo(f"Cognix is stopped, and no longer starts at login. Its data is in {home.data_dir}.")


@service.command()
def stop() -> None:
    """Stop the service until it is next needed, or the next login."""
    click.echo("Stopped." if _stop(Home.locate()) else "The service was not running.")


@service.command()
@click.pass_context
def status(ctx: click.Context) -> None:
    """Show the service. The exit status is 3 unless it is running."""
    from cognix._home.lock import is_held
    from cognix._service.control import get, holder
    from cognix.client._discovery import find_service

    home = Home.locate()
    if address := find_service(home):
        about = get(address, "/status")
        facts = {
            "service": f"running, version {about['version']}, health {about['health']['status']}",
            "url": address.url,
            "pid": address.pid,
            "brain": about["brain"]["name"] if about["brain"] else "none",
            "thread": get(address, "/thread?limit=0")["state"],
        }
        if progress := about.get("docs_progress"):
            facts["docs"] = progress
    elif is_held(home):
        facts = {"service": "not answering", "pid": holder(home) or "unknown"}
    else:
        facts = {"service": "not running"}
    entry = login_entry(home).file
    facts["login"] = entry if entry.exists() else "no; `cognix service install` sets that up"
    facts["log"] = home.log_file
    for name, fact in facts.items():
        click.echo(f"{name:<8} {fact}")
    ctx.exit(0 if address else _NOT_RUNNING)


def _stop(home: Home) -> bool:
    """Whether it was running. The manager goes first, or it would start the service again."""
    from cognix._home.lock import is_held
    from cognix._service.control import end

    was_running = is_held(home)
    if (entry := login_entry(home)).file.exists():
        entry.stop()
    end(home)
    return was_running
