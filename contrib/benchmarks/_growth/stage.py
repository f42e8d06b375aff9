"""One run of one feature: a new home, its service, and the fake agent as its brain."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import _harness as harness
from playwright.sync_api import sync_playwright

from cognix.testing import Service
from tests.support import agent, coder

from . import meter

END = "That is the end"
"""The last words of each answer."""


class Shared(contextlib.ExitStack):
    """What is too slow to make for each run."""

    @functools.cached_property
    def folder(self):
        return Path(self.enter_context(tempfile.TemporaryDirectory())).resolve()

    @functools.cached_property
    def browser(self):
        chromium = self.enter_context(sync_playwright()).chromium
        return chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])

    @functools.cached_property
    def docs_index(self):
        """Of the manual, which each new service would otherwise index while it is timed."""
        service = Service(self.folder / "indexed")
        command = [sys.executable, "-m", "cognix", "docs", "undo"]
        subprocess.run(command, env=service.env, check=True, capture_output=True)
        return service.home / "docs-index.db"

    def database(self, messages):
        home = self.folder / f"thread-{messages}"
        if not home.exists():
            texts = (
                f"Message {n} of a long thread, on topic{n % 997}. " * 6 for n in range(messages)
            )
            harness.fill_thread(Service(home), texts)
        return home / "cognix.db"


class Stage(contextlib.ExitStack):
    def __init__(self, shared, interface):
        super().__init__()
        self.shared, self.cost, self.via = shared, meter.Cost(), interface(self)
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.home = self.folder / "home"
        self._scripts = {"*": [["say", END]]}

    def serve(self, *, messages=0, **config):
        config = agent.config(self.home) | self.via.config() | config
        config["brains"] |= coder.brains(self.folder)
        env = coder.install(self.folder / "site") | {"PATH": os.defpath}
        self.service = Service(self.home, config, env=env, timeout=harness.TIMEOUT)
        shutil.copy(self.shared.docs_index, self.home)
        if messages:
            shutil.copy(self.shared.database(messages), self.home)
        self.enter_context(self.service)
        self.service.call("PATCH", "/settings", {"drift_warning": False})
        self.service.call("GET", "/docs", q="undo")
        return self.service

    def question(self, *steps):
        """A short message, on which the brain takes these steps."""
        text = f"Question {len(self._scripts)}"
        self._scripts[text] = steps
        (self.home / "fake.scripts").write_text(json.dumps(self._scripts))
        return text

    def results(self):
        """What the brain's calls gave it."""
        return agent.records(self.home, "result")

    def command(self, *words):
        """Start a command. The function that this gives waits for it, and gives its output."""
        output = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, "-m", "cognix", *map(str, words)],
            env=self.service.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        self.callback(process.kill)

        def finish():
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                peak = meter.peak_megabytes(process.pid)
                self.cost.client_peak = max(self.cost.client_peak or 0, peak)
                time.sleep(0.005)
            _, process.returncode, used = ended
            self.cost.client = (self.cost.client or 0) + used.ru_utime + used.ru_stime
            output.seek(0)
            said = output.read().decode()
            check(not process.returncode, f"`cognix {words[0]}` failed: {said[-500:]}")
            return said

        return finish

    @contextlib.contextmanager
    def timed(self):
        self.cost = meter.Cost()
        with self.via.metering(self.cost), meter.metering(self.service, self.cost):
            yield


def check(condition, problem):
    if not condition:
        raise harness.Failure(problem)
