"""Finding a home's service, and starting one. Everything here blocks."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from cognix._home.folders import Home
from cognix._home.lock import is_held
from cognix._home.login import Systemd

from ._errors import ApiError, NotRunningError
from ._exchange import CONNECT_SECONDS, Address, Exchange

_START_SECONDS = 60
_POLL_SECONDS = 0.05
_CGROUPS = Path("/proc/self/cgroup")
_OWN_SCOPE = ("systemd-run", "--user", "--scope", "--collect", "--quiet", "--description=Cognix")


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
        Exchange(address, CONNECT_SECONDS).run("GET", "/health")
    except (ApiError, NotRunningError):
        return None
    return address


def start_service(home: Home) -> Address:
    """The address of this home's service, after starting one that outlives us if none runs."""
    if home == Home.locate() and not is_held(home):
        Systemd(home).wake()  # or at login we might beat the unit, and nothing would supervise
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
    environment.pop("NOTIFY_SOCKET", None)  # it is for the caller's unit
    if home.config_dir == home.data_dir:
        environment["COGNIX_HOME"] = str(home.data_dir)
    try:
        home.create()
        home.log_file.touch(mode=0o600)
        with home.log_file.open("ab") as log:
            log_start = log.tell()
            process = subprocess.Popen(
                [*_way_out_of_unit(), sys.executable, "-m", "cognix", "serve"],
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


def _way_out_of_unit() -> tuple[str, ...]:
    """What to put before a command so that it survives the systemd service that we run in.

    When such a unit stops, all in its cgroup are killed, whatever their session. A scope is a
    new cgroup; the command keeps its pid, files and environment.
    """
    try:
        if ".service\n" not in _CGROUPS.read_text(errors="replace"):
            return ()
        subprocess.run(
            [*_OWN_SCOPE, "/bin/sh", "-c", ":"], capture_output=True, timeout=10, check=True
        )
    except (OSError, subprocess.SubprocessError):  # not Linux, or no systemd for this user
        return ()
    return _OWN_SCOPE


def _last_words(home: Home, log_start: int) -> str:
    with home.log_file.open("rb") as log:
        rotated = os.fstat(log.fileno()).st_size < log_start
        log.seek(0 if rotated else log_start)
        output = log.read().decode(errors="replace").strip()
    _, refused, reason = f"\n{output}".rpartition("\nError: ")
    if refused:
        return reason
    if why := home.why_unwritable():  # then the log could not be written either
        return why
    last = output.rpartition("\n")[2]
    with suppress(ValueError, LookupError, TypeError):  # it failed before its log began
        last = json.loads(last)["message"]
    return f"{last}\nIts log is {home.log_file}.".lstrip()
