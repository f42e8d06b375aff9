"""Starts everything, runs until a signal, and stops it in reverse order."""

import contextlib
import errno
import gc
import json
import linecache
import logging
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator

import trio

from cognix._brains.tokens import new_token
from cognix._home import lock
from cognix._home.config import load_config
from cognix._home.folders import Home, write_private
from cognix._model.errors import StartupError
from cognix._plugins import Plugins
from cognix._serving.server import listen, start_serving, url_of
from cognix._store.database import Store
from cognix.plugin import register_secret

from .readiness import Manager
from .runtime import Runtime

log = logging.getLogger(__name__)

DEFAULT_PORT = 8471
_LAST_WRITE_SECONDS = 15.0
_SWITCH_SECONDS = 0.0003
"""How long the loop waits for a busy worker thread after each system call, in place of 5 ms."""
_COLLECT_AFTER = 5000, 4, 50
"""A full collection stops every thread. Python's own thresholds start several in one large job."""


def serve(home: Home, plugins: Plugins) -> None:
    """Run the service in the foreground. Raises `StartupError` or `ConfigError`."""
    manager = Manager.claim()
    sys.setswitchinterval(_SWITCH_SECONDS)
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
        runtime = Runtime(home, config, plugins, store, url_of(listener))
        for problem in runtime.status.health()["problems"]:
            log.warning(problem)
        stack.callback(home.service_file.unlink, missing_ok=True)
        trio.run(_run, runtime, listener, token, manager)


@contextlib.asynccontextmanager
async def running_actors(runtime: Runtime) -> AsyncIterator[trio.Nursery]:
    """The root nursery, with the actors supervised in it."""
    async with trio.open_nursery() as nursery:
        for supervised in runtime.actors().values():
            nursery.start_soon(supervised)
        nursery.start_soon(runtime.store.write_postponed)
        nursery.start_soon(runtime.docs.keep_current)
        yield nursery
        nursery.cancel_scope.cancel()


async def open_to_clients(
    nursery: trio.Nursery, runtime: Runtime, listener: socket.socket, token: str
) -> None:
    """Serve the API, and publish its address once it answers."""
    await start_serving(nursery, runtime.http_app(token), listener)
    address = {"url": runtime.url, "token": token, "pid": os.getpid()}
    write_private(runtime.home.service_file, json.dumps(address) + "\n")


async def _run(runtime: Runtime, listener: socket.socket, token: str, manager: Manager) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with running_actors(runtime) as nursery:
            await open_to_clients(nursery, runtime, listener, token)
            runtime.attachments.start(nursery)  # they find us by that file
            nursery.start_soon(runtime.brains.settle_default)
            nursery.start_soon(runtime.docs_copier.run)
            nursery.start_soon(runtime.docs.meaning.run)
            log.info("Listening on %s, with its home in %s", runtime.url, runtime.home.data_dir)
            linecache.clearcache()  # attrs keeps a megabyte of the code that it writes there
            gc.freeze()  # or the first request would wait while all that start-up made is searched
            gc.set_threshold(*_COLLECT_AFTER)
            manager.tell("READY")
            received = await anext(signals)
            manager.tell("STOPPING")
            log.info("Stopping on %s", signal.Signals(received).name)
            with trio.move_on_after(_LAST_WRITE_SECONDS):
                while runtime.unsaved_outcomes:  # noqa: ASYNC110 (the gate is trying to save them)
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
