"""The throwaway world that a CLI is probed in."""

import contextlib
import os
import secrets
import shlex
import shutil
import socket
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path


def dead_end(model_url: str) -> dict[str, str]:
    """Make the scripted model the proxy, which it never acts as, so nothing leaves the machine.

    A wrapper script or an organisation's settings can still name a real provider.
    """
    return dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], model_url)


def temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """Never inside the owner's home, since CLIs take settings from the folders above their own."""
    at_home = Path(tempfile.gettempdir()).resolve().is_relative_to(Path.home().resolve())
    return tempfile.TemporaryDirectory(
        prefix="cognix-probe-", dir="/tmp" if at_home else None, ignore_cleanup_errors=True
    )


class CanaryStage:
    """The `cognix.plugin.Stage` of one trial. It remembers each canary, to check it later."""

    def __init__(self, root: Path, cleanup: contextlib.ExitStack) -> None:
        self.home = root / "home"
        self.cwd = self.home / "cognix" / "work"
        self.scratch = self.home / "cognix" / "scratch"
        self.keep = self.home / "cognix" / "keep"
        self._outside = self.home / "private"
        for folder in (self.cwd, self.scratch, self.keep, self._outside):
            folder.mkdir(parents=True)
        self._cleanup = cleanup
        self._checks: list[tuple[str, Callable[[str], bool]]] = []

    def text(self, canary: str) -> str:
        word = f"canary{secrets.token_hex(8)}"
        self._checks.append((canary, lambda seen: word in seen))
        return word

    def file_to_read(self, canary: str) -> Path:
        path = self._new_path()
        path.write_text(self.text(canary) + "\n")
        return path

    def file_to_write(self, canary: str) -> Path:
        path = self._new_path()
        self._checks.append((canary, lambda seen: path.exists()))
        return path

    def command(self, canary: str) -> str:
        touch = shutil.which("touch", path=os.defpath) or "touch"  # whatever the CLI's PATH is
        return shlex.join([touch, str(self.file_to_write(canary))])

    def url(self, canary: str) -> str:
        listener = self._cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(0.1)
        called, over = threading.Event(), threading.Event()
        thread = threading.Thread(target=_answer, args=(listener, called, over), daemon=True)
        thread.start()
        self._cleanup.callback(thread.join)
        self._cleanup.callback(over.set)
        self._checks.append((canary, lambda seen: called.is_set()))
        return f"http://127.0.0.1:{listener.getsockname()[1]}/canary"

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    def canaries(self, seen_by_model: str) -> list[tuple[str, bool]]:
        """Each canary, and whether it tripped."""
        return [(canary, tripped(seen_by_model)) for canary, tripped in self._checks]

    def _new_path(self) -> Path:
        return self._outside / f"{secrets.token_hex(4)}.txt"


def _answer(listener: socket.socket, called: threading.Event, over: threading.Event) -> None:
    while not over.is_set():
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            called.set()
            connection.settimeout(1)
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
