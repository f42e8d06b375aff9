"""`cognix service`, with a real service and stand-ins for systemctl and launchctl."""

import fcntl
import json
import os
import plistlib
import signal
import subprocess
import sys

import psutil
import pytest
from click.testing import CliRunner

from cognix._cli.root import build
from cognix._home.folders import Home
from cognix._home.login import Systemd
from cognix._service import control
from cognix.client import _discovery
from cognix.testing import Service
from tests.support.tools import CHECKOUT, scrubbed_env

AWKWARD = """my 100%h $USER "o'n\\e" é"""

MANAGER = """\
#!/bin/sh
"exec" "{python}" "$0" "$@"  # a `#!` line cannot hold a path with a space
import os, pathlib, plistlib, shlex, socket, subprocess, sys
owner, words = pathlib.Path.home(), [word for word in sys.argv[1:] if word != "--user"]
with (owner / "calls").open("a") as calls:
    print(words[0], *(["while running"] * os.path.exists({address!r})), file=calls)
if (owner / f"fail-{{words[0]}}").exists():
    sys.exit("Failed to connect to bus")
if words[0] == "bootstrap":
    agent = plistlib.loads(pathlib.Path(words[2]).read_bytes())
    command, env = agent["ProgramArguments"], agent["EnvironmentVariables"]
elif words[0] == "start":
    unit = (owner / ".config/systemd/user" / words[1]).read_text().replace("%%", "%")
    lines = [line.split("=", 1) for line in unit.splitlines() if "=" in line]
    command = shlex.split(dict(lines)["ExecStart"].replace("$$", "$"))
    env = dict(shlex.split(value)[0].split("=", 1) for key, value in lines if key == "Environment")
    if dict(lines).get("Type") == "notify":
        env["NOTIFY_SOCKET"] = f"@cognix-test-{{os.getpid()}}"
        notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        notices.bind(env["NOTIFY_SOCKET"].replace("@", "\\0"))
        notices.settimeout(50)
else:
    sys.exit()
quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
subprocess.Popen(command, env={{"HOME": str(owner), **env}}, cwd="/", **quiet)
if words[0] == "start":
    assert notices.recv(100) == b"READY=1" and os.path.exists({address!r})
"""


class Machine:
    """A temporary HOME, and a PATH that has nothing but a stand-in for the manager."""

    def __init__(self, folder, monkeypatch):
        self.owner, self.bin = folder / "owner", folder / "my bin"
        self.home = Home.at(folder / AWKWARD)
        for path in (self.owner, self.bin, self.home.data_dir):
            path.mkdir()
        self.home.config.write_text("port = 0\n")
        for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HOME", str(self.owner))
        monkeypatch.setenv("PATH", f"{self.bin}:relative")
        monkeypatch.setenv("COGNIX_HOME", str(self.home.data_dir))
        monkeypatch.setenv("SOME_API_KEY", "hunter2")

    def add(self, manager):
        script = MANAGER.format(python=sys.executable, address=str(self.home.service_file))
        (self.bin / manager).write_text(script)
        (self.bin / manager).chmod(0o755)

    def run(self, command):
        return CliRunner().invoke(build(), ["service", command], catch_exceptions=False)

    def service(self):
        return Service(self.home.data_dir, env={"PATH": str(self.bin)})

    def entries(self):
        return [*self.owner.rglob("*.service"), *self.owner.rglob("*.plist")]

    def calls(self):
        """What the manager was asked since the last look."""
        calls = (self.owner / "calls").read_text().splitlines()
        (self.owner / "calls").write_text("")
        return calls

    def address(self):
        return json.loads(self.home.service_file.read_text())


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path, monkeypatch)
    yield machine
    control.end(machine.home)


@pytest.mark.parametrize(("manager", "halt"), [("systemctl", "stop"), ("launchctl", "bootout")])
def test_the_login_entry_takes_over_then_stops_and_goes_away(machine, manager, halt):
    machine.add(manager)
    with machine.service() as by_hand:
        installed = machine.run("install")
        assert installed.exit_code == 0, installed.output
        assert by_hand.stop() == 0
    address, [entry] = machine.address(), machine.entries()
    assert address["pid"] != by_hand.pid
    assert "enable" in machine.calls()
    for kept_out in ("hunter2", address["token"], "relative"):
        assert kept_out not in entry.read_text()
    assert str(machine.bin) in entry.read_text()

    status = machine.run("status")
    facts = dict(line.split(maxsplit=1) for line in status.output.splitlines())
    assert status.exit_code == 0
    assert (facts["url"], facts["pid"]) == (address["url"], str(address["pid"]))
    assert (facts["brain"], facts["thread"], facts["login"]) == ("none", "idle", str(entry))

    assert machine.run("stop").output == "Stopped.\n"
    assert machine.calls() == [f"{halt} while running"]
    assert not machine.home.service_file.exists()
    assert machine.run("status").exit_code == 3

    assert machine.run("uninstall").exit_code == 0
    assert machine.entries() == []
    assert machine.home.database.exists()


def test_a_client_starts_the_installed_unit_and_no_rival_to_it(machine):
    machine.add("systemctl")
    unit = Systemd(machine.home)
    unit.file.parent.mkdir(parents=True)
    unit.file.write_bytes(unit.content())

    address = _discovery.start_service(machine.home)

    assert machine.calls() == ["start"]
    assert "SOME_API_KEY" not in psutil.Process(address.pid).environ()


@pytest.mark.parametrize(("has_systemd", "scopes"), [(True, 2), (False, 1)])
def test_a_service_started_from_another_unit_leaves_its_cgroup_if_it_can(
    machine, monkeypatch, has_systemd, scopes
):
    cgroups, asked = machine.owner / "cgroup", machine.owner / "scopes"
    cgroups.write_text(
        "0::/user.slice/user-1000.slice/user@1000.service/app.slice/picode.service\n"
    )
    monkeypatch.setattr(_discovery, "_CGROUPS", cgroups)
    monkeypatch.setenv("NOTIFY_SOCKET", str(machine.owner / "for-the-other-unit"))
    then = 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"' if has_systemd else "exit 1"
    (machine.bin / "systemd-run").write_text(f'#!/bin/sh\necho "$1 $2" >> "$HOME/scopes"\n{then}\n')
    (machine.bin / "systemd-run").chmod(0o755)

    address = _discovery.start_service(machine.home)

    assert asked.read_text().splitlines() == ["--user --scope"] * scopes  # a trial, then the start
    assert "NOTIFY_SOCKET" not in psutil.Process(address.pid).environ()


def test_the_shipped_unit_supervises_as_the_installed_one_does(machine):
    def rules(unit):
        local = ("#", "ExecStart=", "Environment=", "Standard")
        return [line for line in unit.splitlines() if line and not line.startswith(local)]

    shipped = rules((CHECKOUT / "contrib/systemd/cognix.service").read_text())

    assert shipped == rules(Systemd(machine.home).content().decode())
    assert "Type=notify" in shipped


def test_launchd_restarts_only_a_service_that_failed(machine):
    machine.add("launchctl")
    (machine.owner / "fail-bootstrap").touch()

    result = machine.run("install")

    assert result.exit_code == 1
    assert "Failed to connect to bus" in result.output
    agent = plistlib.loads(machine.entries()[0].read_bytes())
    assert (agent["RunAtLoad"], agent["KeepAlive"]) == (True, {"SuccessfulExit": False})


@pytest.mark.parametrize(
    ("config", "refusal", "advice"),
    [("", "show-environment", "systemd=true"), ("prot = 1", "nothing", "Did you mean `port`?")],
)
def test_an_install_that_cannot_work_changes_nothing(machine, config, refusal, advice):
    machine.add("systemctl")
    (machine.owner / f"fail-{refusal}").touch()
    with machine.service() as running:
        machine.home.config.write_text(config)

        result = machine.run("install")

        assert result.exit_code == 1
        assert advice in result.output
        assert machine.entries() == []
        assert running.thread()["state"] == "idle"


def test_with_no_manager_at_all_install_says_what_to_do(machine):
    result = machine.run("install")

    assert result.exit_code == 1
    assert "`cognix serve`" in result.output


def test_each_home_has_an_entry_of_its_own(machine, tmp_path):
    assert Systemd(machine.home).file != Systemd(Home.at(tmp_path / "other")).file


def test_stop_ends_a_service_that_hangs(machine, monkeypatch):
    monkeypatch.setattr(control, "STOP_SECONDS", 1)
    with machine.service() as hung:
        os.kill(hung.pid, signal.SIGSTOP)

        assert machine.run("stop").exit_code == 0
        assert hung.stop() == -signal.SIGKILL


@pytest.mark.parametrize(("held", "status"), [(False, 0), (True, 1)])
def test_stop_never_signals_a_process_that_only_has_the_old_pid(machine, held, status):
    with (
        subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE) as bystander,
        machine.home.lock_file.open("w") as lock,
    ):
        print(bystander.pid, file=lock, flush=True)
        address = {"url": "", "token": "", "pid": bystander.pid}
        machine.home.service_file.write_text(json.dumps(address))
        if held:
            fcntl.flock(lock, fcntl.LOCK_EX)

        assert machine.run("stop").exit_code == status
    assert bystander.returncode == 0


@pytest.mark.real
def test_systemd_reads_awkward_paths_as_they_are(machine, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", f"/{AWKWARD}/python")
    unit = tmp_path / "cognix.service"
    unit.write_bytes(Systemd(machine.home).content())

    def verify(level):
        command = ["/usr/bin/systemd-analyze", "verify", "--man=no", unit]
        done = subprocess.run(
            command, env={"SYSTEMD_LOG_LEVEL": level}, capture_output=True, text=True, check=True
        )
        return done.stdout + done.stderr

    assert "cognix.service" not in verify("warning")
    parsed = verify("debug")
    assert f"Environment: COGNIX_HOME={machine.home.data_dir}\n" in parsed
    assert f"StandardOutputFileToAppend: {machine.home.log_file}\n" in parsed
    assert r'''"/my 100%h \$\$USER \"o'n\\e\" é/python"''' in parsed


@pytest.mark.real
def test_systemd_accepts_the_shipped_unit(tmp_path):
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/cognix").touch(mode=0o755)
    unit = CHECKOUT / "contrib/systemd/cognix.service"
    command = ["/usr/bin/systemd-analyze", "verify", "--user", "--man=no", unit]

    done = subprocess.run(command, env=scrubbed_env(tmp_path), capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "cognix.service" not in done.stdout + done.stderr
