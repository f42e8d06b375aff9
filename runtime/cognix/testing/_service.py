"""A real `cognix serve` in a home of its own, and a blocking client for it."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx2
import tomlkit

from cognix._home.folders import Home
from cognix.plugin import Json, JsonObject

T = TypeVar("T")

_POLL_SECONDS = 0.01


class Service:
    """A real service, running for the span of a `with`. A wait fails after `timeout` seconds.

    `config` is written as `config.toml`, with `port = 0` unless it says otherwise. The process
    gets `env` and nothing of the caller's environment; HOME and PATH default to folders
    inside `home`, so that it can find no CLI and no login of yours.
    """

    http: httpx2.Client
    """Signed in as the owner, with `/api/copilot` as its base."""
    url: str
    token: str
    pid: int

    def __init__(
        self,
        home: Path,
        config: Mapping[str, Any] | None = None,
        *,
        env: Mapping[str, str] | None = None,
        timeout: float = 60,
    ) -> None:
        self.home = home
        self.env = {
            "PATH": str(home / "bin"),
            "HOME": str(home / "owner"),
            "COGNIX_SEARCH_MODEL": "off",
            **(env or {}),
            "COGNIX_HOME": str(home),
        }
        self._files = Home.at(home)
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None
        Path(self.env["HOME"]).mkdir(parents=True, exist_ok=True)
        self._files.create()
        if config is not None or not self._files.config.exists():
            plain = json.loads(json.dumps({"port": 0, **(config or {})}, default=str))
            self._files.config.write_text(tomlkit.dumps(plain), encoding="utf-8")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def log(self) -> str:
        return self._files.log_file.read_text(encoding="utf-8", errors="replace")

    def start(self) -> None:
        """Start the service, or start it again, and wait until it answers."""
        self._files.service_file.unlink(missing_ok=True)
        with self._files.log_file.open("ab") as log:
            process = self._process = subprocess.Popen(
                [sys.executable, "-m", "cognix", "serve"],
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            self.until(lambda: self._files.service_file.exists() or process.poll() is not None)
            if process.poll() is not None:
                raise AssertionError(f"The service exited:\n{self.log}")
        except BaseException:
            process.kill()
            process.wait()
            self._process = None
            raise
        address = json.loads(self._files.service_file.read_text())
        self.url, self.token, self.pid = address["url"], address["token"], address["pid"]
        self.http = httpx2.Client(
            base_url=f"{self.url}/api/copilot",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=self._timeout,
            trust_env=False,
            verify=False,  # plain HTTP on loopback: skip loading the certificates
        )

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int | None:
        """End the service with a signal and give its exit status; None if it was not running."""
        if not (process := self._process):
            return None
        self._process = None
        self.http.close()
        process.send_signal(how)
        try:
            return process.wait(self._timeout)
        finally:
            process.kill()

    def call(self, method: str, path: str, body: Json = None, **query: str | int) -> Json:
        """One request that must succeed; gives its JSON."""
        response = self.http.request(method, path, json=body, params=query)
        if not response.is_success:
            raise AssertionError(f"{method} {path} gave {response.status_code}: {response.text}")
        return response.json()

    def thread(self) -> JsonObject:
        thread: JsonObject = self.call("GET", "/thread", limit=1000)
        return thread

    def send(self, text: str, **fields: Json) -> str:
        """Send a message and give its turn."""
        return str(self.call("POST", "/messages", {"text": text, **fields})["turn"])

    def upload(self, name: str, data: bytes) -> str:
        """Store a file and give its id, for a message's `files`."""
        response = self.http.post("/files", params={"name": name}, content=data)
        return str(response.raise_for_status().json()["id"])

    def reply(self, turn: str) -> JsonObject:
        """Wait for a turn to close and give its reply."""
        reply: JsonObject = self.until(
            lambda: next(
                (m for m in self.thread()["messages"] if m["turn"] == turn and m["outcome"]), None
            )
        )
        return reply

    def ask(self, text: str, **fields: Json) -> JsonObject:
        return self.reply(self.send(text, **fields))

    def card(self) -> JsonObject:
        """Wait until the thread waits on a card, and give the oldest one."""
        self.until(lambda: self.thread()["state"] == "waiting_approval")
        cards = self.until(lambda: self.call("GET", "/actions", state="pending")["actions"])
        card: JsonObject = cards[0]
        return card

    def until(self, condition: Callable[[], T | None]) -> T:
        """Wait for a condition to give something true, and give that."""
        deadline = time.monotonic() + self._timeout
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise AssertionError(f"Still waiting after {self._timeout:g} s. Log:\n{self.log}")
            time.sleep(_POLL_SECONDS)
        return value
