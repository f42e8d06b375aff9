"""A real Jupyter Server on loopback, over an empty folder."""

import contextlib
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx2
from attrs import frozen

from tests.support.servers import free_port, serving
from tests.support.tools import scrubbed_env, tool


@frozen
class Jupyter:
    origin: str
    token: str
    api: httpx2.Client
    root: Path
    """The folder that it serves."""

    @property
    def spec_url(self) -> str:
        return f"{self.origin}/api/spec.yaml"


@contextlib.contextmanager
def running_jupyter() -> Iterator[Jupyter]:
    with tempfile.TemporaryDirectory(prefix="jupyter-") as name:
        folder, port, token = Path(name), free_port(), secrets.token_hex(24)
        origin, root = f"http://127.0.0.1:{port}", folder / "notebooks"
        root.mkdir()
        words = f"--allow-root --no-browser --ip 127.0.0.1 --port {port} --port-retries 0".split()
        argv = [tool("jupyter-server"), *words, f"--ServerApp.root_dir={root}"]
        options = {"cwd": folder, "env": scrubbed_env(folder) | {"JUPYTER_TOKEN": token}}
        headers, log = {"Authorization": f"Bearer {token}"}, folder / "server.log"
        with serving(argv, origin, "/api/status", log, headers, **options) as api:
            yield Jupyter(origin, token, api, root)
