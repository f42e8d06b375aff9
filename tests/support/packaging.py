"""Builds the wheel from a copy of the project, and runs programs."""

import shutil
import subprocess
import sys

from tests.support.tools import CHECKOUT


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
