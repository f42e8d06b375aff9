"""The daemon's side of an extension: it starts what the manifest names, and relays requests."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time

import httpx2
import pytest

from cognix._home.folders import Home
from cognix._service.control import end
from cognix.testing import Service
from tests.support import agent
from tests.support.picode import Daemon
from tests.support.tools import CHECKOUT, SYSTEM_PATH, scrubbed_env


class Extension:
    """A copy of the contrib folder, installed for an owner with an empty HOME."""

    def __init__(self, root):
        self.folder, self.data, self.owner = root / "my extension", root / "it's data", root / "me"
        shutil.copytree(CHECKOUT / "contrib/picode-extension", self.folder)
        self.manifest = json.loads((self.folder / "picode-extension.json").read_text())
        self.home = Home.at(root / "home")
        self.data.mkdir()
        self.env = scrubbed_env(self.owner) | {"COGNIX_HOME": str(self.home.data_dir)}
        (root / "bin").mkdir()
        bare_python = f'exec "{sys.executable}" -S "$@"'  # the standard library, and no more
        self.write_program(root / "bin/python3", bare_python)
        self.env["PATH"] = f"{root / 'bin'}:{SYSTEM_PATH}"
        self.output, self.processes = root / "output", []

    def write_program(self, path, line):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{line}\n")
        path.chmod(0o755)

    def install_cognix(self, where=None):
        """In the usual place, it passes the launcher's trial run without the cost of making it."""
        lines = [] if where else ['[ "$3" = --help ] && exit']
        lines.append(f'exec "{sys.executable}" -m cognix "$@"')
        self.write_program(where or self.owner / ".local/bin/cognix", "\n".join(lines))

    def configure(self, **config):
        """A service of this home, for the test to start or not."""
        return Service(self.home.data_dir, {"brain": "none", **config})

    def launch(self, *wrapper, **env):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.secret, self.token = secrets.token_hex(16), secrets.token_hex(16)
        given = {
            "PICODE_URL": f"http://127.0.0.1:{self.port}",  # no daemon answers here
            "PICODE_EXT_PORT": str(self.port),
            "PICODE_EXT_PROXY_SECRET": self.secret,
            "PICODE_EXT_TOKEN": self.token,
            "PICODE_EXT_DATA": str(self.data),
        }
        process = self.manifest["process"]
        words = [word.replace("${extensionDir}", str(self.folder)) for word in process["args"]]
        with self.output.open("ab") as output:
            self.process = subprocess.Popen(
                [*wrapper, process["command"], *words],
                env=self.env | given | env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.processes.append(self.process)
        return self.process

    def start(self, *wrapper, **env):
        self.launch(*wrapper, **env)
        self.until(lambda: self.listens() or self.process.poll() is not None)
        assert self.process.poll() is None, self.output.read_text()
        return self.process

    def start_under_a_parent(self, daemon=None):
        """Gives the parent, which a test can kill as if it were the daemon."""
        env = daemon and {"PICODE_URL": daemon.url, "PICODE_EXT_TOKEN": daemon.extension_token}
        return self.start("/bin/sh", "-c", '"$@" & wait', "daemon", **(env or {}))

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self, process=None, how=signal.SIGTERM):
        """Signal its whole process group, as a supervisor may."""
        process = process or self.process
        os.killpg(process.pid, how)
        return process.wait(20)

    def request(self, method, path, body=None, *, secret=..., headers=(), **options):
        secret = self.secret if secret is ... else secret
        headers = {**({} if secret is None else {"X-PiCode-Proxy-Secret": secret}), **dict(headers)}
        with httpx2.Client(trust_env=False, verify=False, timeout=100) as http:
            url = f"http://127.0.0.1:{self.port}{path}"
            return http.request(method, url, json=body, headers=headers, **options)

    def api(self, method, route, body=None, **options):
        return self.request(method, f"/api/copilot{route}", body, **options)

    def address(self):
        """The service's, once one runs."""
        self.until(self.home.service_file.exists)
        return json.loads(self.home.service_file.read_text())

    def until(self, condition):
        deadline = time.monotonic() + 100
        while not (value := condition()):
            assert time.monotonic() < deadline, self.output.read_text()
            time.sleep(0.02)
        return value

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                self.stop(process, signal.SIGKILL)
        end(self.home)


@pytest.fixture
def extension(tmp_path):
    extension = Extension(tmp_path)
    yield extension
    extension.close()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """An extension, the service that the owner had already started, and their daemon."""
    extension = Extension(tmp_path_factory.mktemp("running"))
    extension.install_cognix()
    daemon = Daemon(tmp_path_factory.mktemp("picode"))
    daemon.permissions = set(extension.manifest["permissions"])
    service = extension.configure(**agent.config(extension.home.data_dir), host={"kind": "picode"})
    service.env |= daemon.env
    with daemon, service:
        try:
            extension.start_under_a_parent(daemon)
            yield extension, service, daemon
        finally:
            extension.stop()
