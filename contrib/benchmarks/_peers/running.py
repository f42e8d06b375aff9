"""A service from its start to its end, and what can be read from its processes. Linux only."""

import contextlib
import ipaddress
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Self, TypeVar

import _harness as harness
import httpx2
import psutil

from _peers.contenders import PATIENCE, Contender, Send

T = TypeVar("T")

POLL_SECONDS = 0.005
QUIET_SECONDS = 0.5
QUIET_SHARE = 0.05
"""A service is quiet once it uses less than this share of a core."""
STOP_SECONDS = 30


class Running:
    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        self._log = contender.home / "output.log"

    def __enter__(self) -> Self:
        contender = self.contender
        self._http = client()
        with self._log.open("ab") as log:
            self.started = time.perf_counter()
            self._process = psutil.Popen(
                [contender.installed.program, *contender.arguments],
                env=contender.env,
                cwd=contender.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()
        if self._process.poll() is None:
            tree = self.tree()
            self._process.terminate()
            with contextlib.suppress(psutil.TimeoutExpired):
                self._process.wait(STOP_SECONDS)
            list(_each(tree, psutil.Process.kill))

    def wait_until_ready(self) -> None:
        """Any HTTP answer will do, even one that says it is still starting."""
        self.retry(lambda: self._http.get(self.contender.url + self.contender.health))

    def connect(self, stack: contextlib.ExitStack) -> Send:
        return self.retry(lambda: stack.enter_context(self.contender.chat(self._http)))

    def retry(self, attempt: Callable[[], T]) -> T:
        """Try until the service is there to take it."""
        deadline = time.monotonic() + PATIENCE
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return attempt()
            except (httpx2.ConnectError, FileNotFoundError):
                pass
            except httpx2.HTTPStatusError as error:
                if error.response.status_code != httpx2.codes.SERVICE_UNAVAILABLE:
                    raise self.failure(str(error)) from None
            time.sleep(POLL_SECONDS)
        raise self.failure("it did not start")

    def wait_until_quiet(self) -> None:
        """So that the work it does in the background slows nobody else's timing."""
        for _ in range(int(PATIENCE / QUIET_SECONDS)):
            before = self._cpu_seconds()
            time.sleep(QUIET_SECONDS)
            if abs(self._cpu_seconds() - before) < QUIET_SHARE * QUIET_SECONDS:
                return
        raise self.failure("it never came to rest")

    def check_sockets(self) -> None:
        for sockets in _each(self.tree(), psutil.Process.net_connections):
            for each in sockets:
                ends = [end for end in (each.laddr, each.raddr) if end]
                if not all(ipaddress.ip_address(end.ip).is_loopback for end in ends):
                    raise self.failure(f"it has a socket beyond loopback: {ends}")
                if any(end.port in self.contender.default_ports for end in ends):
                    raise self.failure(f"it uses a default port: {ends}")

    def tree(self) -> list[psutil.Process]:
        """Its own process comes first."""
        if self._process.poll() is not None:
            raise self.failure("it exited")
        return [self._process, *self._process.children(recursive=True)]

    def failure(self, what: str) -> harness.Failure:
        output = self._log.read_text(encoding="utf-8", errors="replace")[-2000:]
        return harness.Failure(f"{self.contender.name}: {what}. Its last output:\n{output}")

    def _cpu_seconds(self) -> float:
        return float(sum(sum(times[:4]) for times in _each(self.tree(), psutil.Process.cpu_times)))


def client() -> httpx2.Client:
    return httpx2.Client(timeout=PATIENCE, trust_env=False, verify=False)


def resident(processes: Iterable[psutil.Process]) -> int:
    """Resident bytes. A file that several of them map, such as Node itself, counts once."""
    anonymous, files = 0, defaultdict[str, int](int)
    for mappings in _each(processes, psutil.Process.memory_maps):
        for each in mappings:
            anonymous += each.anonymous
            files[each.path] = max(files[each.path], each.rss - each.anonymous)
    return anonymous + sum(files.values())


def _each(processes: Iterable[psutil.Process], read: Callable[[psutil.Process], T]) -> Iterator[T]:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            yield read(process)
