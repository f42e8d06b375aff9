"""The real programs that `.ci/install-tools` installs, and a safe place to run them."""

import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("COGNIX_TOOLS") or CHECKOUT / ".tools").resolve() / "bin"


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
    node = shutil.which("node")
    path = [str(BIN), *([str(Path(node).parent)] if node else []), "/usr/bin", "/bin"]
    return {
        "PATH": os.pathsep.join(dict.fromkeys(path)),
        "LANG": "C.UTF-8",
        **{name: str(folder) for name, folder in folders.items()},
    }
