#!/usr/bin/env python3
"""Run Cognix from this checkout, with nothing but Python and pip.

python3 run.py [ARGUMENTS]              cognix; with no arguments, the chat
python3 run.py test [ARGUMENTS]         the quick tests; arguments go to pytest
python3 run.py test-real [ARGUMENTS]    the slow tests, and those of real CLIs and servers
python3 run.py test-shared [ARGUMENTS]  the tests that read the reference data in ../shared
"""

# An old Python must be able to parse this file, to be told that it is old.

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
VENV = CHECKOUT / ".venv"
PYTHON = VENV / "bin" / "python"
STAMP = VENV / "installed-from"
EXTRAS = {"test": {"test"}, "test-real": {"search", "test", "voice"}, "test-shared": {"test"}}
HAS_ENSUREPIP = find_spec("ensurepip") is not None  # Debian and Ubuntu package it apart


def main(arguments):
    if sys.platform == "win32":
        sys.exit("Cognix does not run on native Windows. Run it in WSL: `wsl --install`.")
    if sys.version_info < (3, 11):  # noqa: UP036
        found = sys.version.split()[0]
        sys.exit(f"Cognix needs Python 3.11 or newer, and this is {found}. Try python3.11 run.py")
    install(EXTRAS.get(arguments[0], set()) if arguments else set())
    if arguments[:1] == ["test"]:
        test(arguments[1:])
    elif arguments[:1] == ["test-real"]:
        step("Installing the real CLIs and servers", CHECKOUT / ".ci" / "install-tools")
        test(["-m", "real or slow", *arguments[1:]])
    elif arguments[:1] == ["test-shared"]:
        test(["-m", "shared", *arguments[1:]])
    else:
        become("cognix", *arguments)


def install(extras):
    """The stamp is written last, so an install that was cut short is done again from nothing."""
    source = os.fsencode(CHECKOUT) + b"\n" + (CHECKOUT / "pyproject.toml").read_bytes()
    whole = STAMP.exists() and PYTHON.exists()
    had, _, installed_from = STAMP.read_bytes().partition(b"\n") if whole else (b"", b"", b"")
    present = set(had.decode().split()) if installed_from == source else None
    if present is not None and extras <= present:
        return
    STAMP.unlink(missing_ok=True)
    if not whole:
        options = [] if HAS_ENSUREPIP else ["--without-pip"]
        step("Making .venv", sys.executable, "-m", "venv", "--clear", *options, VENV)
    project = f".[{','.join(sorted(extras))}]" if extras else "."
    pip_install("Installing Cognix in .venv, which takes about a minute", project)
    STAMP.write_bytes(" ".join(extras.union(present or ())).encode() + b"\n" + source)


def pip_install(title, project):
    own, outer = [PYTHON, "-m", "pip"], [sys.executable, "-m", "pip", "--python", PYTHON]
    quiet = ["--quiet", "--disable-pip-version-check", "--use-pep517"]
    step(title, *(own if HAS_ENSUREPIP else outer), "install", *quiet, "--editable", project)


def step(title, *command):
    print(f"{title}...", file=sys.stderr)
    if subprocess.call(command, cwd=CHECKOUT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"{title} failed. Mend the cause shown above, then run this again.")


def test(arguments):
    os.chdir(CHECKOUT)
    workers = min((os.cpu_count() or 1) + 1, 4)  # tests spend part of their time waiting
    become("pytest", f"--numprocesses={workers}", "--dist=worksteal", *arguments)


def become(module, *arguments):
    # -P: a file in the current folder must not stand in for a library.
    os.execv(PYTHON, [PYTHON, "-P", "-m", module, *arguments])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
