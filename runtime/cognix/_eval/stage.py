"""A new service and a new practice app for one case, both in this process."""

import json
import logging
import os
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import hypercorn
import hypercorn.trio
import trio
from attrs import evolve, frozen

from cognix._config import Config
from cognix._gate.tokens import new_token
from cognix._home import Home, write_private
from cognix._http.app import build_app
from cognix._parts import Parts
from cognix._plugins import Plugins
from cognix._service.serve import running_actors
from cognix._store.database import Store
from cognix.client import Client, connect
from cognix.plugin import HostConfig

from .practice.app import PracticeApp

_KEPT = ("proofs", "docs-index")
"""Slow to make again, and out of any brain's reach."""


@frozen
class Stage:
    _home: Home
    _plugins: Plugins
    _app_listener: socket.socket
    """One for all cases: its port is in the brain's instructions, which a provider caches."""

    @asynccontextmanager
    async def set(self, config: Config, docs: Path) -> AsyncIterator[tuple[Client, PracticeApp]]:
        """Nothing of the last case is left. On the way out, the brain's process is ended."""
        home, app, token = self._home, PracticeApp(), new_token()
        _empty(home.data_dir)
        url = _url(self._app_listener)
        host = HostConfig(kind="openapi", url=url, spec=f"{url}/openapi.json", docs=(docs,))
        with _listen() as listener, closing(Store(home.database)) as store:
            parts = Parts(home, evolve(config, host=host), self._plugins, store, _url(listener))
            async with running_actors(parts) as nursery:
                await _serve(nursery, app.asgi, self._app_listener)
                await _serve(nursery, build_app(parts, token), listener)
                address = {"url": parts.url, "token": token, "pid": os.getpid()}
                write_private(home.service_file, json.dumps(address))
                async with connect(home=home.data_dir) as client:
                    yield client, app


@contextmanager
def open_stage(plugins: Plugins) -> Iterator[Stage]:
    """From here on `COGNIX_HOME` is a throwaway folder, so that no plugin finds the owner's."""
    with tempfile.TemporaryDirectory(prefix="cognix-eval-") as folder, _listen() as listener:
        os.environ["COGNIX_HOME"] = folder
        yield Stage(Home.at(folder), plugins, listener)


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if not path.name.startswith(_KEPT):
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _listen() -> socket.socket:
    return socket.create_server(("127.0.0.1", 0))


def _url(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


async def _serve(nursery: trio.Nursery, app: Any, listener: socket.socket) -> None:
    http = hypercorn.Config()
    http.bind = [f"fd://{os.dup(listener.fileno())}"]
    http.errorlog = logging.getLogger("hypercorn")
    http.keep_alive_timeout = 600  # a CLI that reuses a closed connection loses its tool call
    await nursery.start(partial(hypercorn.trio.serve, app, http))
