"""The process that the daemon supervises. The service is another one, and outlives it."""

import os
import signal
import socket
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import click
import hypercorn
import hypercorn.trio
import trio
from starlette.types import ASGIApp

from cognix.client import NotRunningError

from . import PAGE
from .files import offer_config, published, write_page
from .relay import build_app, service

_KEPT = {
    *("HOME", "USER", "LOGNAME", "SHELL", "PATH", "TMPDIR", "TZ", "LANG", "LANGUAGE"),
    *("DBUS_SESSION_BUS_ADDRESS", "WSL_DISTRO_NAME", "WSL_INTEROP", "COGNIX_HOME", "PICODE_DATA"),
}
_KEPT_PREFIXES = ("LC_", "XDG_")


def run(folder: Path) -> None:
    daemon = os.getppid()
    port, secret = _given("PICODE_EXT_PORT"), _given("PICODE_EXT_PROXY_SECRET")
    ca_file = os.environ.get("PICODE_CA_FILE")
    access = {
        "url": _given("PICODE_URL"),
        "token": _given("PICODE_EXT_TOKEN"),
        "ca_file": str(Path(ca_file).absolute()) if ca_file else None,
    }
    _forget_secrets()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the file is removed
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(_listen(port))
        try:
            offer_config()
            stack.enter_context(published(access))
        except OSError as error:
            raise click.ClickException(f"Cognix's config folder cannot be used: {error}") from None
        if problem := write_page(folder):
            click.echo(problem, err=True)
        has_page = (folder / "ui" / "index.html").is_file()  # perhaps built before the install
        trio.run(_serve, build_app(secret, has_page=has_page), listener, daemon)


async def _serve(app: ASGIApp, listener: socket.socket, daemon: int) -> None:
    http = hypercorn.Config()
    http.bind = [f"fd://{os.dup(listener.fileno())}"]
    http.include_server_header = False
    http.loglevel = "warning"
    http.keep_alive_timeout = 600  # a relay that reuses a closed connection loses its request
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with trio.open_nursery() as nursery:
            await nursery.start(partial(hypercorn.trio.serve, app, http))  # type: ignore[arg-type]
            nursery.start_soon(_start_service)
            nursery.start_soon(_end_with, daemon, nursery.cancel_scope)
            await anext(signals)
            nursery.cancel_scope.cancel()


async def _start_service() -> None:
    """Reminders and channels must not wait for the page to be opened."""
    try:
        async with service(PAGE, start=True):
            pass
    except NotRunningError as error:
        click.echo(error, err=True)


async def _end_with(daemon: int, scope: trio.CancelScope) -> None:
    """A daemon that is killed sends no SIGTERM."""
    while os.getppid() == daemon:  # noqa: ASYNC110 (there is no portable event for it)
        await trio.sleep(1)
    scope.cancel()


def _given(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise click.ClickException(f"{name} is not set. PiCode starts this, and sets it.")
    return value


def _forget_secrets() -> None:
    """Keep only where things are. The service inherits that, and hands it to brains."""
    for name in list(os.environ):
        if name not in _KEPT and not name.startswith(_KEPT_PREFIXES):
            del os.environ[name]
    if (runtime := Path(f"/run/user/{os.getuid()}")).is_dir():
        os.environ.setdefault("XDG_RUNTIME_DIR", str(runtime))  # the way to the owner's systemd


def _listen(port: str) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", int(port)))
    except (OSError, OverflowError, ValueError) as error:
        raise click.ClickException(f"PICODE_EXT_PORT cannot be used: {error}") from None
