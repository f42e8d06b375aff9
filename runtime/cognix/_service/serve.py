"""Starts everything, runs until a signal, and stops it in reverse order."""

import contextlib
import errno
import gc
import json
import logging
import os
import signal
import socket
from collections.abc import AsyncIterator
from functools import partial

import trio

from cognix._agents.actor import run_agents
from cognix._config import load_config
from cognix._driver.actor import run_driver
from cognix._errors import StartupError
from cognix._gate.actor import run_gate
from cognix._gate.tokens import new_token
from cognix._home import Home, write_private
from cognix._http.app import build_app
from cognix._http.server import listen, start_serving, url_of
from cognix._parts import Parts
from cognix._plugins import Plugins
from cognix._store.database import Store
from cognix._thread.actor import run_thread
from cognix._watch.actor import run_watches
from cognix.plugin import register_secret

from . import lock
from .readiness import Manager

log = logging.getLogger(__name__)

DEFAULT_PORT = 8471
_LAST_WRITE_SECONDS = 15.0


def serve(home: Home, plugins: Plugins) -> None:
    """Run the service in the foreground. Raises `StartupError` or `ConfigError`."""
    manager = Manager.claim()
    config = load_config(home.config)
    with contextlib.ExitStack() as stack:
        try:
            home.create()
            stack.enter_context(lock.hold(home))
            home.service_file.unlink(missing_ok=True)  # a killed service left it
            token = _owner_token(home)
        except OSError as error:
            raise StartupError(f"{error.filename} cannot be used: {error.strerror}.") from None
        store = stack.enter_context(contextlib.closing(Store(home.database)))
        listener = stack.enter_context(_listen(config.port, home))
        parts = Parts(home, config, plugins, store, url_of(listener))
        for problem in parts.health()["problems"]:
            log.warning(problem)
        stack.callback(home.service_file.unlink, missing_ok=True)
        trio.run(_run, parts, listener, token, manager)


@contextlib.asynccontextmanager
async def running_actors(parts: Parts) -> AsyncIterator[trio.Nursery]:
    """The root nursery, with the actors supervised in it."""
    async with trio.open_nursery() as nursery:
        supervise = parts.supervisor.supervise
        nursery.start_soon(supervise, "thread", parts.thread, partial(run_thread, parts))
        nursery.start_soon(supervise, "driver", parts.driver, partial(run_driver, parts))
        nursery.start_soon(supervise, "gate", parts.gate, partial(run_gate, parts))
        nursery.start_soon(supervise, "watches", parts.watcher, partial(run_watches, parts))
        nursery.start_soon(supervise, "agents", parts.crew, partial(run_agents, parts))
        nursery.start_soon(parts.store.write_postponed)
        yield nursery
        nursery.cancel_scope.cancel()


async def open_to_clients(
    nursery: trio.Nursery, parts: Parts, listener: socket.socket, token: str
) -> None:
    """Serve the API, and publish its address once it answers."""
    await start_serving(nursery, build_app(parts, token), listener)
    address = {"url": parts.url, "token": token, "pid": os.getpid()}
    write_private(parts.home.service_file, json.dumps(address) + "\n")


async def _run(parts: Parts, listener: socket.socket, token: str, manager: Manager) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with running_actors(parts) as nursery:
            await open_to_clients(nursery, parts, listener, token)
            for name, attachment in parts.attachments.items():  # they find us by that file
                if attachment.run:
                    nursery.start_soon(parts.supervisor.supervise, name, None, attachment.run)
            log.info("Listening on %s, with its home in %s", parts.url, parts.home.data_dir)
            gc.freeze()  # or the first request would wait while all that start-up made is searched
            gc.enable()
            manager.tell("READY")
            received = await anext(signals)
            manager.tell("STOPPING")
            log.info("Stopping on %s", signal.Signals(received).name)
            with trio.move_on_after(_LAST_WRITE_SECONDS):
                while parts.unsaved_outcomes:  # noqa: ASYNC110 (the gate is trying to save them)
                    await trio.sleep(0.05)


def _owner_token(home: Home) -> str:
    """The same from one start to the next. Deleting the file replaces it."""
    token = home.token_file.read_text(errors="replace").strip() if home.token_file.exists() else ""
    if len(token) < len(new_token()) or not token.isascii():
        token = new_token()
        write_private(home.token_file, token + "\n")
    register_secret(token)
    return token


def _listen(port: int | None, home: Home) -> socket.socket:
    try:
        return listen(DEFAULT_PORT if port is None else port)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:  # by another home, most likely
            log.warning("Port %d is taken; set `port` in %s to keep one", DEFAULT_PORT, home.config)
            return _listen(0, home)
        raise StartupError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. "
            f"Set another `port` in {home.config}; 0 picks a free one."
        ) from None
