"""Asks a CLI something outside a session, such as which models it has."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path


def ask(
    argv: Sequence[str],
    env: Mapping[str, str],
    cwd: Path | str,
    seconds: float,
    *,
    check: bool = True,
) -> subprocess.CompletedProcess[bytes]:
    """Raises `OSError` or `subprocess.SubprocessError`."""
    return subprocess.run(
        argv,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=seconds,
        check=check,
    )
