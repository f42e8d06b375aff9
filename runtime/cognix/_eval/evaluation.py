"""Runs each case against a new service and a new practice app, both in this process."""

import os
import shutil
import signal
import socket
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path

import tomlkit
import trio
from attrs import evolve, field, frozen

from cognix._brains.catalog import Catalog
from cognix._brains.tokens import new_token
from cognix._home.config import Config, load_config
from cognix._home.folders import Home
from cognix._home.host_config import MAIN
from cognix._model.strict import did_you_mean
from cognix._plugins import Plugins
from cognix._practice.api import DEPOT
from cognix._practice.app import PracticeApp
from cognix._practice.wiring import host_table
from cognix._service.runtime import Runtime
from cognix._service.serve import open_to_clients, running_actors
from cognix._serving.server import listen, start_serving, url_of
from cognix._store.database import Store
from cognix._store.settings import stored_settings
from cognix.client import Client, connect
from cognix.plugin import ConfigError

from .cases import Case
from .grading import Grade, Record, grade
from .owner import Owner

_FAILURES_IN_A_ROW = 3
_GRADING_RULES = "eval.md"
_KEPT = ("proofs", "docs-index")
"""Slow to make again, and out of any brain's reach."""


@frozen
class Entrant:
    """A brain to score, with as little of the owner's set-up as it needs to run."""

    name: str
    model: str | None
    config: Config
    """This brain's own table, and nothing else of the owner's."""


def entrants(names: Sequence[str], home: Home, plugins: Plugins) -> list[Entrant]:
    """With no names, the owner's current brain. Only that one has a chosen model."""
    config, chosen = load_config(home.config), stored_settings(home.database)
    catalog = Catalog(plugins, config, home)
    if not names:
        trio.run(catalog.ask_for_sign_ins, chosen.brain)
    current = catalog.choose(chosen.brain)
    if not names:
        if not current:
            raise ConfigError("There is no brain to score. `cognix brains` shows how to get one.")
        names = [current]
    found = []
    for name in dict.fromkeys(names):
        if name not in catalog.brains:
            raise ConfigError(f"`{name}` is no brain. {did_you_mean(name, list(catalog.brains))}")
        if problem := catalog.brains[name].problem():
            raise ConfigError(problem)
        table = {name: config.brains[name]} if name in config.brains else {}
        model = chosen.model if name == current else None
        found.append(Entrant(name, model, Config(brain=name, brains=table)))
    return found


@frozen(kw_only=True)
class Evaluation:
    """Takes brains through the cases, one at a time, and gives up on one that cannot answer."""

    plugins: Plugins
    cases: Sequence[Case]
    seconds: float
    progress: Callable[[Entrant, int, Grade], None]
    _stop: trio.Event = field(factory=trio.Event, init=False)

    async def score(self, entrants: Sequence[Entrant]) -> list[list[Grade]]:
        """Each entrant's grade for every case. After a signal, the rest are `not run`."""
        # All cases share the app's port: it is in the instructions, which a provider caches.
        with tempfile.TemporaryDirectory(prefix="cognix-eval-") as folder, listen() as app_port:
            os.environ["COGNIX_HOME"] = folder  # so that no plugin finds the owner's
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._stop_on_signal)
                grades = [await self._score(it, Home.at(folder), app_port) for it in entrants]
                nursery.cancel_scope.cancel()
        return grades

    async def _stop_on_signal(self) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
            async for _ in signals:
                self._stop.set()

    async def _score(self, entrant: Entrant, home: Home, app_port: socket.socket) -> list[Grade]:
        grades: list[Grade] = []
        for number, case in enumerate(self.cases, 1):
            if reason := reason_to_skip(grades, stopped=self._stop.is_set()):
                grades.append(grade(case, Record(ending="not run", reason=reason)))
                continue
            async with self._serving(entrant, case, home, app_port) as (client, app):
                owner = Owner(client, app, case)
                record = await owner.play(entrant.model, self.seconds, self._stop)
            grades.append(grade(case, record))
            self.progress(entrant, number, grades[-1])
        return grades

    @asynccontextmanager
    async def _serving(
        self, entrant: Entrant, case: Case, home: Home, app_port: socket.socket
    ) -> AsyncIterator[tuple[Client, PracticeApp]]:
        """A service with nothing left of the last case. The brain's process ends with it."""
        _empty(home.data_dir)
        app = PracticeApp()
        with listen() as listener, listen() as depot_port, closing(Store(home.database)) as store:
            others = {DEPOT: host_table(DEPOT, depot_port)} if case.needs_depot else {}
            # A service takes its hosts from the file, for as long as it runs.
            main = host_table(MAIN, app_port) | {"docs": [str(case.docs)]}
            home.config.write_text(tomlkit.dumps({"host": main, "hosts": others}), encoding="utf-8")
            written = load_config(home.config)
            config = evolve(entrant.config, host=written.host, hosts=written.hosts)
            runtime = Runtime(home, config, self.plugins, store, url_of(listener))
            runtime.docs.withheld = (_GRADING_RULES,)
            async with running_actors(runtime) as nursery:
                await start_serving(nursery, app.asgi(MAIN), app_port)
                if others:
                    await start_serving(nursery, app.asgi(DEPOT), depot_port)
                await open_to_clients(nursery, runtime, listener, new_token())
                if (await runtime.docs.find([case.ask])).note:  # no case gets half an index
                    await runtime.docs.refresh()
                async with connect(home=home.data_dir) as client:
                    yield client, app


def reason_to_skip(grades: Sequence[Grade], *, stopped: bool) -> str | None:
    """Why a brain with these grades so far should not be given the next case."""
    if grades and grades[-1].verdict == "not run":
        return grades[-1].record.reason
    if sum(map(_gave_nothing, grades[-_FAILURES_IN_A_ROW:])) == _FAILURES_IN_A_ROW:
        return f"{_FAILURES_IN_A_ROW} cases in a row had failed."
    return "Interrupted." if stopped else None


def _gave_nothing(graded: Grade) -> bool:
    """A weak model that rambles until it is cut off has failed too, but is worth going on with."""
    reply = graded.record.reply
    return graded.verdict == "failed" and not (reply.get("text") or reply.get("steps"))


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if not path.name.startswith(_KEPT):
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)
