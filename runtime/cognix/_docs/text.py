"""Read a doc file as text, or say why it cannot be indexed."""

import re
from pathlib import Path

from cognix.plugin import NotTextError, decode_text

MAX_FILE_BYTES = 10 * 2**20
MAX_FILE_LINES = 250_000

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")


class Unusable(Exception):
    """A file cannot be indexed. The message says why in a few words."""


def read_text(file: Path) -> str:
    """Return the file's text, with plain newlines and no control characters."""
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Unusable(unreadable(error)) from error
    if len(data) > MAX_FILE_BYTES:
        raise Unusable(f"larger than {MAX_FILE_BYTES // 2**20} MiB")
    try:
        text, controls = _CONTROL.subn("", decode_text(data))
    except NotTextError as error:
        raise Unusable(str(error)) from error
    if controls > max(2, len(text) // 20):
        raise Unusable("binary")
    if text.count("\n") > MAX_FILE_LINES:
        raise Unusable(f"longer than {MAX_FILE_LINES:,} lines")
    return text


def unreadable(error: OSError) -> str:
    return f"unreadable ({error.strerror})"
