"""The doctor's checks. They put the service's own parts together, on a copy of its database."""

import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import trio

import cognix
from cognix._agents.folders import unsafe_entries
from cognix._brains.configured import ConfiguredBrain
from cognix._home.config import Config, load_config
from cognix._home.folders import Home
from cognix._home.lock import is_held
from cognix._home.login import login_entry, wsl_warning
from cognix._model.errors import StartupError
from cognix._plugins import Plugins
from cognix._service.control import get
from cognix._service.runtime import Runtime
from cognix._store import schema
from cognix._store.database import Store
from cognix.client._discovery import find_service
from cognix.plugin import ConfigError

from .doctor_docs import Finding, Verdict, examine_docs


def examine(home: Home, plugins: Plugins) -> Iterator[tuple[str, Finding]]:
    """Each finding, with what it is about."""
    with tempfile.TemporaryDirectory(prefix="cognix-doctor-") as folder:
        copy = Path(folder, "cognix.db")
        yield from _about("database", _database(home, copy))
        with closing(Store(copy)) as store:
            try:
                runtime = Runtime(home, load_config(home.config), plugins, store, url="")
            except Exception as error:
                yield "config", _fault(error)
                yield "config", ("note", "Until that is mended, host, docs and brain go unchecked.")
                yield from _about("plugins", _plugins_by_default(home, plugins, store))
                yield from _about("service", _service(home, brains=[]))
                return
            absent = "" if home.config.exists() else " is not there, so the defaults apply"
            yield "config", ("ok", f"{home.config}{absent}")
            yield from _about("plugins", _plugins(runtime))
            yield from _about("host", _hosts(runtime))
            yield from _about("watches", _watches(runtime))
            yield from _about("agents", _agents(runtime))
            yield from _about("docs", examine_docs(runtime))
            yield from _about("brain", _brain(runtime))
            yield from _about("service", _service(home, runtime.brains.catalog.usable()))


def _about(subject: str, check: Iterator[Finding]) -> Iterator[tuple[str, Finding]]:
    """A check that breaks is a finding too, and the others go on."""
    try:
        for finding in check:
            yield subject, finding
    except Exception as error:
        yield subject, _fault(error)


def _fault(error: Exception) -> Finding:
    worded = isinstance(error, ConfigError | StartupError)
    return "FAULT", str(error) if worded else f"{type(error).__name__}: {error}"


def _database(home: Home, copy: Path) -> Iterator[Finding]:
    if not home.database.exists():
        yield "ok", f"{home.database} will be made at the first start"
        return
    schema.inspect(home.database, thorough=True)
    with (
        schema.read_only(home.database) as original,
        closing(sqlite3.connect(copy)) as target,
    ):
        original.backup(target)
    yield "ok", str(home.database)


def _plugins(runtime: Runtime) -> Iterator[Finding]:
    problems = runtime.status.health()["problems"]
    for problem in problems:
        yield "FAULT", f"{problem.rstrip('.')}. Upgrade or uninstall the package that brings it."
    if not problems:
        yield "ok", f"all loaded, with {len(runtime.toolbox.tools)} tools"


def _plugins_by_default(home: Home, plugins: Plugins, store: Store) -> Iterator[Finding]:
    yield from _plugins(Runtime(home, Config(), plugins, store, url=""))


def _hosts(runtime: Runtime) -> Iterator[Finding]:
    for row in trio.run(runtime.hosts.health, runtime.settings.current):
        name = f"{row['name']}: " if len(runtime.hosts) > 1 else ""
        for problem in row["problems"]:
            yield "FAULT", f"{name}{problem}"
        if row["status"] == "off":
            yield "note", f"{name}switched off. To switch it on: `cognix hosts on {row['name']}`."
        elif row["status"] == "ok":
            yield "ok", f"{name}{row['kind']}: {row['title']}"


def _watches(runtime: Runtime) -> Iterator[Finding]:
    for watch in runtime.watches.all():
        if watch["problem"] and not watch["paused"]:
            yield "FAULT", f"{watch['title']} could not be read when last tried. {watch['problem']}"
    if runtime.settings.current.paused:
        yield "note", "All notices are paused. To resume: `cognix settings paused false`."


def _agents(runtime: Runtime) -> Iterator[Finding]:
    for problem in unsafe_entries(runtime.home, runtime.config).values():
        yield "FAULT", problem


def _brain(runtime: Runtime) -> Iterator[Finding]:
    active = trio.run(runtime.brains.catalog.describe_active, runtime.settings.current.brain)
    if active and active["problem"]:
        yield "FAULT", active["problem"]
    elif active:
        name = " ".join(filter(None, [active["title"], active["version"]]))
        waived = runtime.brains.catalog.brains[active["name"]].allow_unproven
        untried = "unproven, as you allowed" if waived else "to be proved at first use"
        yield "ok", f"{name}, lock {'proved' if active['proven'] else untried}"
        if active["signed_in"] is False:
            how = runtime.brains.catalog.brains[active["name"]].declared.login
            yield "note", f"{active['title']} says that you are not signed in. {how}".strip()
    elif gone := runtime.brains.name:
        yield "FAULT", f"`{gone}` is gone. Choose another: `cognix settings brain NAME`."
    else:
        yield (
            "note",
            f"None, so questions get passages from the docs. {runtime.brains.catalog.advice()}",
        )


def _service(home: Home, brains: list[ConfiguredBrain]) -> Iterator[Finding]:
    """`brains` are those that can run from this shell."""
    installed = login_entry(home).file.exists()
    restart = f"Restart it: `cognix service {'install`' if installed else 'stop`, then `cognix`'}."
    if warning := wsl_warning():
        yield "note", warning
    if not (address := find_service(home)):
        if is_held(home):
            yield "FAULT", f"It holds the home and does not answer. {restart}"
        else:
            yield "note", "Not running. `cognix` starts it when it is needed."
        return
    started, status = home.service_file.stat().st_mtime, get(address, "/status")
    yield "ok", f"running at {address.url}, pid {address.pid}"
    for actor, state in status["health"]["actors"].items():
        if state != "running":
            yield "FAULT", f"Its {actor} is {state}. The cause is in {home.log_file}."
    for channel, problem in status["health"].get("channels", {}).items():
        if problem:
            yield "FAULT", f"{channel}: {problem}"
    if status["version"] != cognix.__version__:
        yield "FAULT", f"It runs {status['version']}; {cognix.__version__} is installed. {restart}"
    elif any(started < at <= time.time() for at in _code_dates()):
        yield "FAULT", f"It started before the code that is installed now. {restart}"
    if any(
        warning.startswith(f"{home.config} has changed") for warning in status["health"]["warnings"]
    ):
        yield "note", f"It started before the last change to {home.config.name}. {restart}"
    elif "usable_brains" in status:
        active = (status["brain"] or {}).get("name")
        for brain in brains:
            if brain.name not in status["usable_brains"]:
                verdict: Verdict = "FAULT" if brain.name == active else "note"
                lost = brain.declared.title
                yield verdict, f"It has another PATH, and cannot find {lost}. {restart}"


def _code_dates() -> Iterator[float]:
    """When our source files were written, and when an installer last put them here: some keep
    a file's date. An install from a checkout changes the code and not its version."""
    for name, module in list(sys.modules.items()):
        if name.startswith("cognix") and "." not in name:
            for folder in map(Path, getattr(module, "__path__", ())):
                for file in (
                    *folder.rglob("*.py"),
                    *folder.parent.glob("cognix*.dist-info/RECORD"),
                ):
                    yield file.stat().st_mtime
