"""Runs the practice app and a service of its own, in this process, until a signal."""

import logging
import os
import shutil
import signal
import socket
import tempfile
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import tomlkit
import trio
from attrs import evolve, frozen

from cognix._brains.catalog import Catalog
from cognix._brains.tokens import new_token
from cognix._home.config import Config, load_config
from cognix._home.folders import Home
from cognix._home.host_config import MAIN
from cognix._model.errors import RequestError, StartupError
from cognix._plugins import Plugins
from cognix._practice.wiring import harmless, host_table
from cognix._service.runtime import Runtime
from cognix._service.serve import open_to_clients, running_actors
from cognix._serving.server import listen, start_serving, url_of
from cognix._store.database import Store
from cognix._store.settings import stored_settings
from cognix.client import Client, connect
from cognix.plugin import JsonObject

from .board import copy_manual
from .site import site

_BORROWED_SETTINGS = ("model", "spend_cap_usd", "turn_cap", "timezone", "language")
_WATCH = {"kind": "items", "path": "/tasks", "name": "New task"}


@frozen
class _Borrowed:
    """All that the demo takes from the owner's home."""

    config: Config
    settings: JsonObject
    proofs: Path
    """They are copied, since to prove the lock again would hold up the first answer."""
    has_brain: bool
    said: str


def run(owner: Home, plugins: Plugins, say: Callable[[str], None], *, opens_browser: bool) -> None:
    """Raises `ConfigError` or `StartupError`."""
    if "web" not in plugins.surfaces:
        raise StartupError("The demo needs the web page. `cognix doctor` says why that is missing.")
    logging.getLogger().addHandler(logging.NullHandler())  # the drawer tells of what goes wrong
    trio.run(_run, trio.run(_borrow, owner, plugins), plugins, say, opens_browser)


async def _borrow(owner: Home, plugins: Plugins) -> _Borrowed:
    config, settings = load_config(owner.config), stored_settings(owner.database)
    catalog = Catalog(plugins, config, owner)
    await catalog.ask_for_sign_ins(settings.brain)
    brain, lack = None, catalog.advice()
    try:
        brain = catalog.require(name) if (name := catalog.choose(settings.brain)) else None
    except RequestError as error:
        lack = str(error)
    taken = {key: getattr(settings, key) for key in _BORROWED_SETTINGS}
    return _Borrowed(
        Config(brain=brain.name if brain else "none", brains=config.brains, drift_check=False),
        taken if brain else taken | {"model": None},
        owner.proofs_dir,
        has_brain=bool(brain),
        said=f"It runs on {brain.declared.title}, so each message spends your plan."
        if brain
        else f"There is no brain, so it shows docs search, a reminder and a watch.\n{lack}",
    )


async def _run(
    borrowed: _Borrowed, plugins: Plugins, say: Callable[[str], None], opens_browser: bool
) -> None:
    with (
        trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals,
        tempfile.TemporaryDirectory(prefix="cognix-demo-") as folder,
        listen() as port,
    ):
        os.environ["COGNIX_HOME"] = folder  # so that no plugin finds the owner's
        async with _serving(borrowed, plugins, Home.at(folder), port) as (nursery, client):
            link = await _link(client, port)
            say(
                f"Cognix is running inside Larkboard, a practice app.\n{borrowed.said}\n\n"
                f"  {link}\n\n"
                "The link works once, within five minutes. Ctrl-C ends the demo and deletes its "
                "data."
            )
            if opens_browser:
                nursery.start_soon(_open_browser, await _link(client, port))
            await anext(signals)


@asynccontextmanager
async def _serving(
    borrowed: _Borrowed, plugins: Plugins, home: Home, port: socket.socket
) -> AsyncIterator[tuple[trio.Nursery, Client]]:
    with suppress(OSError):
        shutil.copytree(borrowed.proofs, home.proofs_dir)
    host = host_table(MAIN, port) | {"docs": [str(copy_manual(home.data_dir / "manual"))]}
    tables = {"host": host, "web": {"embed": [url_of(port)]}}
    home.config.write_text(tomlkit.dumps(tables), encoding="utf-8")
    written = load_config(home.config)
    config = evolve(borrowed.config, host=written.host, tables=written.tables)
    with listen() as listener, closing(Store(home.database)) as store:
        runtime = Runtime(home, config, plugins, store, url_of(listener))
        families = harmless(runtime.settings.families)
        runtime.settings.change(borrowed.settings | {"families": families})
        async with running_actors(runtime) as nursery:
            await open_to_clients(nursery, runtime, listener, new_token())
            runtime.attachments.start(nursery)
            async with connect(home=home.data_dir) as client:
                await start_serving(nursery, site(client, runtime.url), port)
                if not borrowed.has_brain:  # there is nobody to ask for it
                    await client.request("POST", "/watches", json=_WATCH)
                yield nursery, client


async def _link(client: Client, port: socket.socket) -> str:
    login = await client.request("POST", "/tokens", json={"scope": "login"})
    return f"{url_of(port)}/#login={login['token']}"


async def _open_browser(link: str) -> None:
    """Some browsers keep their caller waiting until they are closed."""
    await trio.to_thread.run_sync(webbrowser.open, link, abandon_on_cancel=True)
