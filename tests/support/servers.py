"""What starting a real server on loopback takes."""

import contextlib
import socket
import subprocess
import time
from pathlib import Path

import httpx2


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(api: httpx2.Client, path: str, server: subprocess.Popen, log: Path) -> None:
    """Wait until a GET of `path` succeeds, or fail with the server's log."""
    deadline = time.monotonic() + 90
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx2.TransportError):
            if api.get(path).is_success:
                return
        time.sleep(0.1)
    raise AssertionError(f"{server.args[0]} did not start:\n{log.read_text()}")
