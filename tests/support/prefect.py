"""A real Prefect server on loopback, with its telemetry off."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx2
from attrs import frozen

from tests.support.servers import free_port, serving
from tests.support.tools import scrubbed_env, tool

_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_UI_ENABLED": "false",
}


@frozen
class Prefect:
    origin: str
    api: httpx2.Client

    @property
    def spec_url(self) -> str:
        return f"{self.origin}/api/openapi.json"

    def add_failed_run(self, flow: str, name: str, message: str) -> str:
        """Record a flow run that failed, and return its id."""
        made = self.api.post("/flows/", json={"name": flow}).raise_for_status().json()
        run = {"flow_id": made["id"], "name": name, "state": {"type": "FAILED", "message": message}}
        return self.api.post("/flow_runs/", json=run).raise_for_status().json()["id"]


@contextlib.contextmanager
def running_prefect() -> Iterator[Prefect]:
    with tempfile.TemporaryDirectory(prefix="prefect-") as name:
        folder, port = Path(name), free_port()
        origin, log = f"http://127.0.0.1:{port}", folder / "server.log"
        words = f"server start --no-services --host 127.0.0.1 --port {port}".split()
        options = {"cwd": folder, "env": scrubbed_env(folder) | _SETTINGS}
        with serving([tool("prefect"), *words], f"{origin}/api", "/health", log, **options) as api:
            yield Prefect(origin, api)
