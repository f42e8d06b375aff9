"""A new service and a new practice app for one case, both in this process."""

import os
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

from attrs import evolve, frozen

from cognix._brains.tokens import new_token
from cognix._home.config import Config
from cognix._home.folders import Home
from cognix._plugins import Plugins
from cognix._service.runtime import Runtime
from cognix._service.serve import open_to_clients, running_actors
from cognix._serving.server import listen, start_serving, url_of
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
        home, app = self._home, PracticeApp()
        _empty(home.data_dir)
        url = url_of(self._app_listener)
        host = HostConfig(kind="openapi", url=url, spec=f"{url}/openapi.json", docs=(docs,))
        with listen() as listener, closing(Store(home.database)) as store:
            runtime = Runtime(
                home, evolve(config, host=host), self._plugins, store, url_of(listener)
            )
            async with running_actors(runtime) as nursery:
                await start_serving(nursery, app.asgi, self._app_listener)
                await open_to_clients(nursery, runtime, listener, new_token())
                async with connect(home=home.data_dir) as client:
                    yield client, app


@contextmanager
def open_stage(plugins: Plugins) -> Iterator[Stage]:
    """From here on `COGNIX_HOME` is a throwaway folder, so that no plugin finds the owner's."""
    with tempfile.TemporaryDirectory(prefix="cognix-eval-") as folder, listen() as listener:
        os.environ["COGNIX_HOME"] = folder
        yield Stage(Home.at(folder), plugins, listener)


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if not path.name.startswith(_KEPT):
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)
