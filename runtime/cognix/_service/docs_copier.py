"""Keeps the copies of docs fresh. Each refresh is a process, whose memory goes when it ends."""

import logging
import os
import sys
from collections import defaultdict
from pathlib import Path

import trio

from cognix._home.folders import Home
from cognix._hosts.hosts import Hosts
from cognix._process import excerpt, open_process
from cognix._store.settings import SettingsTable
from cognix.plugin import BrainError

from .docs_jobs import CopyJob, copy_jobs

log = logging.getLogger(__name__)

_LOOK_SECONDS = 10.0
_WORKER_SECONDS = 4000.0
"""A worker stops by itself before this, unless it hangs."""


class DocsCopier:
    def __init__(self, hosts: Hosts, settings: SettingsTable, home: Home) -> None:
        self._hosts, self._settings, self._home = hosts, settings, home
        self._running: dict[Path, trio.CancelScope] = {}
        self._turns = defaultdict[str, trio.Lock](trio.Lock)
        self._changed = trio.Event()

    def nudge(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        async with trio.open_nursery() as workers:
            while True:
                self._changed = trio.Event()
                jobs = {it.copy.folder: it for it in copy_jobs(self._hosts, self._settings.current)}
                for folder in self._running.keys() - jobs.keys():
                    self._running[folder].cancel()
                for folder, job in jobs.items():
                    if folder not in self._running and job.is_due():
                        self._running[folder] = trio.CancelScope()
                        workers.start_soon(self._refresh, job)
                with trio.move_on_after(_LOOK_SECONDS if jobs else float("inf")):
                    await self._changed.wait()

    async def _refresh(self, job: CopyJob) -> None:
        """A site gets one worker at a time, and so do all the hosts' descriptions together."""
        with self._running[job.copy.folder]:
            async with self._turns[job.copy.folder.name]:
                try:
                    if problem := await self._work(job):
                        log.warning("Copying the docs of %s failed: %s", job.opened.name, problem)
                        job.fail(problem)
                except (OSError, BrainError) as error:
                    log.warning("The docs of %s cannot be copied: %s", job.opened.name, error)
                    await trio.sleep(_WORKER_SECONDS)
        del self._running[job.copy.folder]

    async def _work(self, job: CopyJob) -> str | None:
        """What went wrong that the worker could not record itself."""
        folders = self._home.config_dir, self._home.data_dir, job.copy.folder
        argv = [sys.executable, "-P", "-m", "cognix._service.docs_worker", *map(str, folders)]
        with trio.move_on_after(_WORKER_SECONDS):
            async with open_process(argv, env=os.environ, cwd=self._home.data_dir) as process:
                assert process.stderr
                said = b""
                async for chunk in process.stderr:
                    said = (said + chunk)[-2000:]
                if not (code := await process.wait()):
                    return None
                last = said.decode(errors="replace").strip().rpartition("\n")[2]
                return excerpt(last) or f"its process ended with status {code}"
        return "it took too long"
