"""The text of a PDF. It is read in a process of its own, since a bad one can crash the reader."""

import subprocess
import sys
from pathlib import Path

import trio

from cognix._model.errors import ToolError

_SECONDS = 30
_PAGE_BREAK = "\f"


async def pages_of(data: bytes) -> list[str]:
    """Each page's text. Raises `ToolError`, whose message says why there is none."""
    with trio.move_on_after(_SECONDS):
        done = await trio.run_process(
            [sys.executable, "-P", str(Path(__file__).with_name("pdf_reader.py"))],
            stdin=data,
            capture_stdout=True,
            stderr=subprocess.DEVNULL,
            check=False,
        )
        if done.returncode:
            raise ToolError("It is damaged or has a password, so its text cannot be read.")
        return done.stdout.decode().split(_PAGE_BREAK)
    raise ToolError(f"Its text could not be read in {_SECONDS} seconds.")
