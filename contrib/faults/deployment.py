"""The service under test, in a folder of its own, and the clock that it alone sees."""

import itertools
import json
import os
import struct
import sys
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cognix.testing import Service
from tests.support import coder, plugins

from .host import SPEC, TOKENS
from .plan import DEPOT, MAIN, TILL
from .record import HOURLY, Record

_SCRIPTED = [sys.executable, "-S", "-m", "contrib.faults.brain"]
_HERE = Path(__file__).parent
SERVER = str(_HERE / "till.py")


class Clock:
    """The other end of `site/sitecustomize.py`."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._offset = 0.0
        self._readings: list[datetime] = []
        file.write_bytes(struct.pack("d", 0))

    def now(self) -> datetime:
        return datetime.fromtimestamp(time.time() + self._offset, UTC)

    def jump(self, seconds: float) -> None:
        before = self.now()
        self._offset += seconds
        with self.file.open("r+b") as file:
            file.write(struct.pack("d", self._offset))
        self._readings += [before, self.now()]

    def take_readings(self) -> list[datetime]:
        """The time before and after each jump since this was last asked."""
        readings, self._readings = self._readings, []
        return readings


class Deployment:
    """The service with its config, project and clock.

    `claude` is the table `[brains.claude]`, if that is the brain. With `paged`, it has a channel.
    `others` are the URLs of the second app and of the MCP server's far end.
    """

    def __init__(
        self,
        folder: Path,
        host: str,
        claude: dict[str, Any] | None = None,
        *,
        paged: bool = False,
        others: tuple[str, str] | None = None,
    ) -> None:
        home, self.project = folder / "home", folder / "project"
        self.project.mkdir()
        self.database = home / "cognix.db"
        self.clock = Clock(folder / "clock")
        self.lock = threading.Lock()
        """Held while the service is down."""
        self.hook = ""
        """The path that wakes the watch on the host's tickets."""
        scripted = {
            "protocol": "acp",
            "command": _SCRIPTED,
            "allow_unproven": True,
            "tool_timeout_seconds": 0.8,  # so that some calls are answered "pending"
        }
        name = "claude" if claude else "scripted"
        hosts = (
            {DEPOT: _app(folder, DEPOT, others[0]), TILL: _server(folder, others[1])}
            if others
            else {}
        )
        self._hosts = [MAIN, *hosts]
        config = {
            "brain": name,
            "brains": {name: claude or scripted, "coder": {"command": [*_SCRIPTED, host]}},
            "host": _app(folder, MAIN, host),
            "hosts": hosts,
            "agents": {"folders": {str(self.project): []}},
        }
        coder.install(folder / "site")
        path = [_HERE / "site", folder / "site", _HERE.parents[1], os.environ.get("PYTHONPATH")]
        env = {"PYTHONPATH": os.pathsep.join(str(it) for it in path if it)}
        if paged:
            plugins.install(folder / "site", "pager", (_HERE / "pager.py").read_text())
            env["FAULTS_PAGER"] = f"{host}/page"
        self.service = Service(home, config, env={**env, "FAULTS_CLOCK": str(self.clock.file)})

    def prepare(self) -> None:
        """Once the service runs."""
        shared = list(itertools.combinations(self._hosts, 2))  # or each edit would take a card
        self.service.call("PATCH", "/settings", {"spend_cap_usd": None, "shared_hosts": shared})
        self.service.call("POST", "/watches", {"kind": "agent.finished"})
        hourly = {"kind": "reminder", "text": HOURLY, "every_minutes": 60}
        self.service.call("POST", "/watches", hourly)

    def watch_tickets(self) -> None:
        watch = {"kind": "items", "host": MAIN, "path": "/tickets", "every_minutes": 1}
        watch_id = self.service.call("POST", "/watches", watch)["id"]
        url = self.service.call("POST", f"/watches/{watch_id}/hook")["url"]
        self.hook = urlsplit(url).path

    def latest(self) -> Record:
        """More than a round can add."""
        return Record.read(self.database, last=30)


def _app(folder: Path, name: str, url: str) -> dict[str, Any]:
    (spec := folder / "openapi.json").write_text(json.dumps(SPEC))
    (token := folder / f"{name}.token").write_text(TOKENS[name])
    token.chmod(0o600)
    return {"kind": "openapi", "url": url, "spec": spec, "token_file": token, "auth": "bearer"}


def _server(folder: Path, url: str) -> dict[str, Any]:
    (classes := folder / "till.toml").write_text('[classes]\n"POST /sell" = 2\n')
    return {
        "kind": "mcp",
        "command": [sys.executable, "-S", "-P", SERVER, url],
        "env": {"TILL_TOKEN": TOKENS[TILL]},
        "classes": classes,
        "sandbox": False,
    }
