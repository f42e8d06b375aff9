"""What a piece of work costs a running service, seen from outside it."""

import contextlib
import http.client
import multiprocessing
import re
import statistics
import time
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from attrs import define

PAUSE_SECONDS = 0.01
IDLE_REQUESTS = 30


@define
class Cost:
    """Seconds, and megabytes at the peak. The client's are None where it is not measured."""

    wall: float = 0
    service: float = 0
    service_peak: float = 0
    client: float | None = None
    client_peak: float | None = None
    idle_health: float = 0
    longest_health: float = 0
    note: str = ""

    @property
    def cpu(self):
        return self.service + (self.client or 0)

    @property
    def wait(self):
        return self.longest_health / self.idle_health


def cpu_seconds(pid):
    """By the clock that `clock_getcpuclockid` names, which is finer than psutil's ticks."""
    return time.clock_gettime(~pid << 3 | 2)


def peak_megabytes(pid):
    """Zero once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


@contextlib.contextmanager
def metering(service, cost):
    """The requests for `/health` come from a process of their own, and their cost is taken off."""
    ours, theirs = multiprocessing.Pipe()
    asker = multiprocessing.get_context("fork").Process(
        target=_ask_for_health, args=(service, theirs), daemon=True
    )
    asker.start()
    try:
        cost.idle_health, cpu_of_one = ours.recv()
        cpu, start = cpu_seconds(service.pid), time.perf_counter()
        yield
        cost.wall = time.perf_counter() - start
        ours.send("stop")
        cost.longest_health, requests = ours.recv()
        cost.service = max(cpu_seconds(service.pid) - cpu - requests * cpu_of_one, cpu_of_one)
        cost.service_peak = peak_megabytes(service.pid)
    finally:
        asker.kill()
        asker.join()


def _ask_for_health(service, pipe):
    connection = http.client.HTTPConnection(urlsplit(service.url).netloc)
    headers = {"Authorization": f"Bearer {service.token}"}

    def ask():
        time.sleep(PAUSE_SECONDS)
        start = time.perf_counter()
        connection.request("GET", "/api/copilot/health", headers=headers)
        connection.getresponse().read()
        return time.perf_counter() - start

    idle, clocks = zip(
        *((ask(), cpu_seconds(service.pid)) for _ in range(IDLE_REQUESTS)), strict=True
    )
    pipe.send((statistics.median(idle), statistics.median(b - a for a, b in pairwise(clocks))))
    waits = [ask()]
    while not pipe.poll():
        waits.append(ask())
    pipe.send((max(waits), len(waits)))
