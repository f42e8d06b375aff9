"""Finding a home's service, and starting one. Everything here blocks."""

import json
import os
import ssl
import subprocess
import sys
import threading
import time

import httpx2
from attrs import field, frozen

from .._home import Home
from .._service.lock import is_held
from ._errors import NotRunningError

NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Trusts nobody. The service speaks plain HTTP, so loading certificates would be wasted time."""

_START_SECONDS = 60
_POLL_SECONDS = 0.05
_LONGEST_ERROR_LINES = 5


@frozen
class Address:
    """What a service publishes in `service.json`."""

    url: str
    token: str = field(repr=False)
    pid: int

    def route(self, path: str) -> str:
        return f"{self.url}/api/copilot{path}"

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}


def read_address(home: Home) -> Address | None:
    """The published address, unless its process is gone: the port may be a stranger's by now."""
    try:
        published = json.loads(home.service_file.read_bytes())
        address = Address(published["url"], published["token"], published["pid"])
        os.kill(address.pid, 0)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return address


def find_service(home: Home) -> Address | None:
    """The address of this home's service, if it answers."""
    if (address := read_address(home)) is None:
        return None
    try:
        response = httpx2.get(
            address.route("/health"), headers=address.headers, verify=NO_TLS, trust_env=False
        )
    except httpx2.TransportError:
        return None
    return address if response.is_success else None


def start_service(home: Home) -> Address:
    """The address of this home's service, after starting one that outlives us if none runs."""
    deadline = time.monotonic() + _START_SECONDS
    process, log_start = None, 0
    while (address := find_service(home)) is None:
        if time.monotonic() > deadline:
            raise NotRunningError(
                f"The service did not answer in {_START_SECONDS} s. Its log is {home.log_file}."
            )
        # While the home is held, some service is on its way up or down: wait to see which.
        if process is None and not is_held(home):
            process, log_start = _spawn(home)
        elif process is not None and process.returncode is not None and not is_held(home):
            raise NotRunningError(f"The service could not start. {_last_words(home, log_start)}")
        time.sleep(_POLL_SECONDS)
    if process is not None and process.pid != address.pid:
        # It lost the race. Left to finish starting, it could take over after `service stop`.
        process.kill()
        process.wait()
    return address


def _spawn(home: Home) -> tuple[subprocess.Popen[bytes], int]:
    """The new process, and where its output begins in the log."""
    environment = dict(os.environ)
    if home.config_dir == home.data_dir:
        environment["COGNIX_HOME"] = str(home.data_dir)
    try:
        home.create()
        home.log_file.touch(mode=0o600)
        with home.log_file.open("ab") as log:
            log_start = log.tell()
            process = subprocess.Popen(
                [sys.executable, "-m", "cognix", "serve"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=environment,
                start_new_session=True,
            )
    except OSError as error:
        raise NotRunningError(f"The service could not start. {error}") from error
    # Reaped at once, because a zombie would look alive to whoever waits for it to stop.
    threading.Thread(target=process.wait, daemon=True).start()
    return process, log_start


def _last_words(home: Home, log_start: int) -> str:
    with home.log_file.open("rb") as log:
        log.seek(log_start)
        lines = log.read().decode(errors="replace").strip().splitlines()
    if 0 < len(lines) <= _LONGEST_ERROR_LINES:
        return "\n".join(lines).removeprefix("Error: ")
    return "\n".join([*lines[-1:], f"Its log is {home.log_file}."])
