"""What starting a real server on loopback takes."""

import contextlib
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import httpx2


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(
    argv: list, base_url: str, ready: str, log: Path, headers: dict | None = None, **options
) -> Iterator[httpx2.Client]:
    """Run a server, and give a client for it once a GET of `ready` succeeds."""
    with (
        log.open("wb") as output,
        subprocess.Popen(argv, stdout=output, stderr=output, **options) as server,
    ):
        try:
            with httpx2.Client(
                base_url=base_url, headers=headers, trust_env=False, timeout=30
            ) as api:
                _wait_for(api, ready, server, log)
                yield api
        finally:
            server.kill()


def _wait_for(api: httpx2.Client, path: str, server: subprocess.Popen, log: Path) -> None:
    """Wait until a GET of `path` succeeds, or fail with the server's log."""
    deadline = time.monotonic() + 90
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx2.TransportError):
            if api.get(path).is_success:
                return
        time.sleep(0.1)
    raise AssertionError(f"{server.args[0]} did not start:\n{log.read_text()}")
