"""A new service and a new practice app for one case, both in this process."""

import json
import logging
import os
import shutil
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import Any

import hypercorn
import hypercorn.trio
import trio
from attrs import evolve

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


@asynccontextmanager
async def open_stage(
    home: Home, plugins: Plugins, config: Config, docs: Path
) -> AsyncIterator[tuple[Client, PracticeApp]]:
    """Empties `home` first. On the way out the brain's process is ended."""
    _empty(home.data_dir)
    app, token = PracticeApp(), new_token()
    with _listen() as ours, _listen() as apps, closing(Store(home.database)) as store:
        spec = f"{_url(apps)}/openapi.json"
        host = HostConfig(kind="openapi", url=_url(apps), spec=spec, docs=(docs,))
        parts = Parts(home, evolve(config, host=host), plugins, store, _url(ours))
        async with running_actors(parts) as nursery:
            await _serve(nursery, app.asgi, apps)
            await _serve(nursery, build_app(parts, token), ours)
            address = {"url": parts.url, "token": token, "pid": os.getpid()}
            write_private(home.service_file, json.dumps(address))
            async with connect(home=home.data_dir) as client:
                yield client, app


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
