"""Injects each fault at its moment, and counts those that met work under way.

A kill, an outage or a jump met work if something that it could harm was open. A drop or a stall
always does, since it is inside a call. A full disk did if a request was refused or an actor
crashed. A fault is planned but not struck if another kept its moment from coming.
"""

import contextlib
import resource
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import psutil

from .deployment import Deployment
from .owner import Owner
from .plan import Fault, Kind
from .processes import Role, role
from .record import TAG

_DROPS = (Kind.DROP_BEFORE, Kind.DROP_AFTER)
_SLOW_SECONDS = 3


class Moments:
    """The owner and the host report each moment here, which sets off the faults planned for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._armed: list[tuple[Fault, Callable[[Fault], None]]] = []

    def arm(self, faults: Iterable[Fault], inject: Callable[[Fault], None]) -> None:
        """Replace the faults that wait. A drop goes last, since it ends the call."""
        with self._lock:
            self._armed = [(it, inject) for it in sorted(faults, key=lambda it: it.kind in _DROPS)]

    def reach(self, moment: str) -> None:
        with self._lock:
            due = [it for it in self._armed if it[0].moment == moment]
            self._armed = [it for it in self._armed if it not in due]
        for fault, inject in due:
            inject(fault)


class Injector:
    """Causes faults, each in a thread of its own, and counts them by kind."""

    def __init__(
        self, deployment: Deployment, owner: Owner, moments: Moments, outage: threading.Event
    ) -> None:
        self._deployment = deployment
        self._owner = owner
        self._moments = moments
        self._outage = outage
        self._pool = ThreadPoolExecutor()
        self._injected: list[Future[None]] = []
        self.struck = Counter[Kind]()
        self.mid_work = Counter[Kind]()

    def inject(self, fault: Fault) -> None:
        """With no delay, return only when it has landed, so that the caller's step is held."""
        landed = threading.Event()
        future = self._pool.submit(self._strike, fault, landed)
        future.add_done_callback(lambda _: landed.set())
        self._injected.append(future)
        if not fault.delay:
            landed.wait()
        if fault.kind in _DROPS:
            raise ConnectionAbortedError

    def is_idle(self) -> bool:
        """Whether every fault has passed. Raises if the service could not start again."""
        while self._injected and self._injected[0].done():
            self._injected.pop(0).result()
        return not self._injected

    def end_outage(self) -> None:
        self._outage.clear()

    def close(self) -> None:
        self._pool.shutdown()

    def _strike(self, fault: Fault, landed: threading.Event) -> None:
        time.sleep(fault.delay)
        match fault.kind:
            case Kind.KILL_SERVICE:
                met_work = self._kill_service(landed)
            case Kind.KILL_CLI:
                met_work = self._kill("cli") and bool(self._deployment.latest().unfinished())
            case Kind.KILL_SERVER:
                met_work = self._kill("server")
            case Kind.OUTAGE:
                self._outage.set()
                met_work = self._owner.is_asking or self._is_busy()
            case Kind.FULL_DISK:
                met_work = self._fill_disk(fault.seconds, landed)
            case Kind.CLOCK_FORWARD | Kind.CLOCK_BACK:
                self._deployment.clock.jump(
                    fault.seconds * (-1 if fault.kind is Kind.CLOCK_BACK else 1)
                )
                met_work = self._owner.is_asking or self._is_busy()
            case Kind.STALL | Kind.DROP_BEFORE | Kind.DROP_AFTER:
                time.sleep(fault.seconds)
                met_work = True  # these happen only inside a call
        self.struck[fault.kind] += 1
        self.mid_work[fault.kind] += met_work

    def _kill_service(self, landed: threading.Event) -> bool:
        with self._deployment.lock:
            was_asked = self._owner.is_asking
            self._deployment.service.stop(signal.SIGKILL)
            landed.set()
            met_work = was_asked or self._is_busy()
            self._deployment.service.start()
        self._moments.reach("restarted")
        return met_work

    def _kill(self, which: Role) -> bool:
        """The brain and any coding agent, or the MCP server, but not their children."""
        killed = False
        for child in self._family(recursive=False)[1:]:
            with contextlib.suppress(psutil.NoSuchProcess):
                if role(child) == which:
                    child.kill()
                    killed = True
        return killed

    def _fill_disk(self, seconds: float, landed: threading.Event) -> bool:
        """True if a write was seen to fail: a request was refused, or `health` told of it.

        On a slow machine the work under way writes late, so the disk stays full a while for it.
        """
        refusals, failed = self._owner.refusals, False
        self._limit_files(0)
        landed.set()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline + (0 if failed or not self._is_busy() else _SLOW_SECONDS):
            time.sleep(0.02)
            health = self._owner.get("/health")
            failed |= bool(health and (health["status"] != "ok" or health["warnings"]))
            failed |= self._owner.refusals > refusals
        self._limit_files(resource.RLIM_INFINITY)
        self._limit_files(resource.RLIM_INFINITY)  # a child born meanwhile inherited the limit
        return failed

    def _limit_files(self, size: int) -> None:
        for process in self._family(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def _family(self, *, recursive: bool) -> list[psutil.Process]:
        with self._deployment.lock:
            service = psutil.Process(self._deployment.service.pid)
            return [service, *service.children(recursive)]

    def _is_busy(self) -> bool:
        record = self._deployment.latest()
        is_paging = 0 in record.outbox
        return bool(record.unfinished()) or is_paging or any(map(TAG.fullmatch, record.reminders))
