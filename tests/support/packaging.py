"""Builds and installs a copy of the project, and runs programs."""

import fcntl
import os
import shutil
import subprocess
import sys

from tests.support.tools import CHECKOUT

ONLY_IN_THE_COPY = "# Feed the quokka\n\nA quokka eats at dusk.\n"


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def output(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_project(target):
    for folder in ("runtime", "plugins", "docs"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / folder, target / folder, ignore=ignore)
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / file, target)
    return target


def wheel_from_sdist(source, tmp_path):
    output(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    return wheel


def install(package, folder):
    """Install a copy, with a page of its own, in a new venv. Gives the command."""
    source, venv = copy_project(folder / "source"), folder / "venv"
    (source / "docs/quokka.md").write_text(ONLY_IN_THE_COPY)
    output(sys.executable, "-m", "venv", venv)
    output(venv / "bin/pip", "install", "--no-compile", package(source, folder))
    shutil.rmtree(source)
    return venv / "bin/cognix"


def installed_wheel(tmp_path_factory):
    """The wheel's command. It is installed once for the whole run, by whichever worker is first."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with (base / "wheel.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (link := base / "installed-cognix").exists():
            link.symlink_to(install(wheel_from_sdist, tmp_path_factory.mktemp("wheel")))
    return link.resolve()
