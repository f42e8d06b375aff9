"""A home's login entry: a systemd user unit, or a launchd agent."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from attrs import frozen

from cognix._model.errors import StartupError

from .folders import Home

_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME")

_UNIT = """\
[Unit]
Description=Cognix
StartLimitIntervalSec=120
StartLimitBurst=5

[Service]
Type=notify
# By way of sh, since systemd refuses a program whose path has a quote in it.
ExecStart=/bin/sh -c 'exec "$$0" -m cognix serve' {python}
WorkingDirectory=/
{environment}
StandardOutput=append:{log}
StandardError=inherit
Restart=on-failure
RestartSec=2
KillMode=mixed
TimeoutStopSec=20

[Install]
WantedBy=default.target
"""


@frozen
class Systemd:
    home: Home

    @property
    def file(self) -> Path:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return config / "systemd" / "user" / f"{_name(self.home)}.service"

    def check(self) -> None:
        if not _succeeds("systemctl", "--user", "show-environment"):
            raise StartupError(
                "There is no systemd for this user, so nothing was installed. In WSL, put "
                "`systemd=true` under [boot] in /etc/wsl.conf and run `wsl --shutdown`. Over SSH, "
                "run `loginctl enable-linger` and log in again. Elsewhere, have your init system "
                "run `cognix serve`; `cognix` also starts the service whenever it needs it."
            )

    def content(self) -> bytes:
        variables = [f"{name}={value}" for name, value in _environment(self.home).items()]
        for text in (sys.executable, str(self.home.log_file), *variables):
            if not text.isprintable():
                raise StartupError(f"A systemd unit cannot hold {text!r}. Rename that folder.")
        return _UNIT.format(
            python=_quote(sys.executable).replace("$", "$$"),
            environment="\n".join(f"Environment={_quote(variable)}" for variable in variables),
            log=str(self.home.log_file).replace("%", "%%"),
        ).encode()

    def start(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _succeeds("systemctl", "--user", "reset-failed", self.file.name)
        _run("systemctl", "--user", "enable", str(self.file))
        _run("systemctl", "--user", "start", self.file.name)

    def wake(self) -> None:
        """Start the unit, if it is installed, and wait until it is ready or has failed."""
        if self.file.exists():
            _succeeds("systemctl", "--user", "start", self.file.name)

    def stop(self) -> None:
        _succeeds("systemctl", "--user", "stop", self.file.name)

    def remove(self) -> None:
        _succeeds("systemctl", "--user", "disable", self.file.name)
        self.file.unlink(missing_ok=True)
        _succeeds("systemctl", "--user", "daemon-reload")


@frozen
class Launchd:
    home: Home

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"local.{_name(self.home)}.plist"

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    def check(self) -> None:
        if not _succeeds("launchctl", "print", self._domain):
            raise StartupError(
                "launchd has no desktop session for this user, so nothing was installed. "
                "Log in at the Mac's own screen, then run this again."
            )

    def content(self) -> bytes:
        import plistlib

        return plistlib.dumps(
            {
                "Label": self.file.stem,
                "ProgramArguments": [sys.executable, "-m", "cognix", "serve"],
                "WorkingDirectory": "/",
                "EnvironmentVariables": _environment(self.home),
                "StandardOutPath": str(self.home.log_file),
                "StandardErrorPath": str(self.home.log_file),
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
            }
        )

    def start(self) -> None:
        _run("launchctl", "enable", f"{self._domain}/{self.file.stem}")
        _run("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        _succeeds("launchctl", "bootout", f"{self._domain}/{self.file.stem}")

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)


def login_entry(home: Home) -> Systemd | Launchd:
    return Launchd(home) if shutil.which("launchctl") else Systemd(home)


def wsl_warning() -> str | None:
    if not os.environ.get("WSL_DISTRO_NAME"):
        return None
    return (
        "WSL stops soon after its last terminal closes, even with systemd, and reminders and "
        "watches stop with it. If you have not yet, put `instanceIdleTimeout=-1` under [general] "
        r"in %UserProfile%\.wslconfig on Windows, and run `wsl --shutdown`."
    )


def _name(home: Home) -> str:
    """Each `COGNIX_HOME` has an entry of its own, so that stopping one never stops another."""
    if not os.environ.get("COGNIX_HOME"):
        return "cognix"
    return f"cognix-{hashlib.sha256(bytes(home.data_dir.resolve())).hexdigest()[:8]}"


def _environment(home: Home) -> dict[str, str]:
    """Where programs and files are. Any other variable might be a secret."""
    folders = dict.fromkeys(filter(os.path.isabs, os.get_exec_path()))
    environment = {"PATH": os.pathsep.join(folders)}
    environment |= {name: os.environ[name] for name in _FOLDER_VARIABLES if os.environ.get(name)}
    if os.environ.get("COGNIX_HOME"):
        environment["COGNIX_HOME"] = str(home.data_dir)
    return environment


def _quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _run(*command: str) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StartupError(f"`{' '.join(command)}` failed: {error}") from None
    if done.returncode:
        raise StartupError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")


def _succeeds(*command: str) -> bool:
    try:
        _run(*command)
    except StartupError:
        return False
    return True
