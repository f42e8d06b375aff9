"""The real programs that `.ci/install-tools` installs, and a safe place to run them."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("COGNIX_TOOLS") or CHECKOUT / ".tools").resolve() / "bin"

_SYSTEM_PROGRAMS = """
    awk basename bash bwrap cat chmod cp curl cut date dirname env find getconf git grep head id
    ldd ln ls mkdir mktemp mv node npm ps python3 readlink realpath rm sed sh sleep sort tail tee
    touch tr uname wc which xargs
"""


def _link_system_programs() -> Path:
    """A folder of chosen links, since /usr/bin and node's own may hold a developer's agents."""
    folder = Path(tempfile.mkdtemp(prefix="cognix-path-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name in _SYSTEM_PROGRAMS.split():
        if found := shutil.which(name, path=None if name in ("node", "npm") else os.defpath):
            (folder / name).symlink_to(found)
    return folder


SYSTEM_PATH = str(_link_system_programs())
"""Everyday programs, and no agent CLI."""
PATH = os.pathsep.join([str(BIN), SYSTEM_PATH])
"""Those and the pinned programs: `brain_suite(name, path=PATH)`."""


def tool(name: str) -> Path:
    """Return the pinned copy of a program, never one from the machine's PATH."""
    path = BIN / name
    if not path.exists():
        pytest.fail(f"{name} is not in {BIN}: run .ci/install-tools", pytrace=False)
    return path


def scrubbed_env(home: Path) -> dict[str, str]:
    """Return an environment with none of this machine's settings, and create its folders."""
    folders = {
        "HOME": home,
        "TMPDIR": home / "tmp",
        "XDG_CACHE_HOME": home / ".cache",
        "XDG_CONFIG_HOME": home / ".config",
        "XDG_DATA_HOME": home / ".local/share",
        "XDG_RUNTIME_DIR": home / "run",
        "XDG_STATE_HOME": home / ".local/state",
    }
    for folder in folders.values():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return {
        "PATH": PATH,
        "LANG": "C.UTF-8",
        **{name: str(folder) for name, folder in folders.items()},
    }
